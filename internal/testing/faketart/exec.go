package faketart

import (
	"encoding/gob"
	"errors"
	"net"
	"os"
	"time"
)

func (c *call) exec() error {
	interactive := c.flags.Bool("i", false, "")
	terminal := c.flags.Bool("t", false, "")
	args, err := c.parseFlags(c.args)
	if err != nil {
		return err
	}
	if len(args) < 2 {
		return c.usage("Missing expected argument '<command> ...'")
	}
	v, _, err := c.open(args[0])
	if err != nil {
		return err
	}
	if v.state() != running {
		return notRunning(args[0])
	}
	if err := os.Chdir(string(v)); err != nil {
		return err
	}
	conn, in, err := dialAgent()
	if err != nil {
		time.Sleep(c.StallTime)
		return exit(1, "Failed to connect to the VM using its control socket: %v, is the Tart Guest Agent running?", err)
	}
	defer conn.Close()
	if c.Version == "2.27.1" || c.Version == "2.27.2" {
		defer time.AfterFunc(time.Second, func() { conn.Close() }).Stop()
	}
	// A failure to send shows as a failure to receive.
	go func() {
		out := gob.NewEncoder(conn)
		_ = out.Encode(request{Args: args[1:]})
		if *interactive {
			forward(os.Stdin, func(data []byte) { _ = out.Encode(request{Stdin: data}) })
		}
		_ = out.Encode(request{EOF: true})
	}()
	if *terminal {
		return relay(in, os.Stdout)
	}
	return relay(in, os.Stderr)
}

// relay prints a command's output and ends as the command does.
func relay(in *gob.Decoder, stderr *os.File) error {
	for {
		var r reply
		switch err := in.Decode(&r); {
		case err != nil:
			return exit(1, "Error: unavailable (14): Transport became inactive")
		case r.Failure != "":
			return exit(1, "Error: unknown (2): %s", r.Failure)
		case r.Done:
			return exitError{code: r.Code}
		}
		stream, data := os.Stdout, r.Stdout
		if len(r.Stderr) > 0 {
			stream = stderr
			data = r.Stderr
		}
		if _, err := stream.Write(data); err != nil {
			return err
		}
	}
}

// dialAgent connects to the agent of the VM whose folder is the working directory.
func dialAgent() (net.Conn, *gob.Decoder, error) {
	refused := errors.New("connection refused")
	conn, err := net.Dial("unix", socketFile)
	if err != nil {
		return nil, nil, refused
	}
	in := gob.NewDecoder(conn)
	if in.Decode(&reply{}) != nil {
		conn.Close()
		return nil, nil, refused
	}
	return conn, in, nil
}

func agentAnswers() bool {
	conn, _, err := dialAgent()
	return err == nil && conn.Close() == nil
}
