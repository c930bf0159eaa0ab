package faketart

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A call on control.sock goes: an empty reply from the agent, a request with the arguments, then requests with input
// and replies with output, and a last reply that is done.
type (
	request struct {
		Args  []string
		Stdin []byte
		EOF   bool
	}
	reply struct {
		Stdout, Stderr []byte
		Done           bool
		Code           int
		Failure        string
	}
)

// agent runs guest commands and, as the guest's init, reaps them and their orphans.
type agent struct {
	env         []string
	home, tools string
	ignoresDrop bool
	ready       atomic.Bool

	mu      sync.Mutex // keeps starting, reaping and killing apart, so that no signal reaches a reused pid
	waiting map[int]chan int
}

func newAgent(c *call, m machine) *agent {
	a := &agent{
		env: m.environment(c.host), home: m.VM.guestHome(m.Config.OS), tools: c.host.tools(m.Config.OS),
		ignoresDrop: c.Faults[ExecOutlivesDrop], waiting: map[int]chan int{},
	}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	go func() {
		for range exits {
			a.reap()
		}
	}()
	return a
}

func (a *agent) reap() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if exited, ok := a.waiting[pid]; ok {
			exited <- status.ExitStatus() & 0xff // -1, for a signal, becomes 255
			delete(a.waiting, pid)
		}
	}
}

// killAll ends every guest process. It keeps the lock, so that no command starts or reports its exit afterwards.
func (a *agent) killAll() {
	a.mu.Lock()
	for {
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
			return
		}
		for _, pid := range children() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // a zombie needs none
		}
		time.Sleep(time.Millisecond)
	}
}

func (a *agent) kill(pid int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, alive := a.waiting[pid]; alive {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func (a *agent) listen(socket net.Listener) {
	for {
		conn, err := socket.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			if a.ready.Load() {
				a.serve(conn)
			}
		}()
	}
}

func (a *agent) serve(conn net.Conn) {
	in := gob.NewDecoder(conn)
	out := gob.NewEncoder(conn)
	var first request
	if out.Encode(reply{}) != nil || in.Decode(&first) != nil {
		return
	}
	p, err := a.start(first.Args)
	if err != nil {
		_ = out.Encode(reply{Done: true, Failure: err.Error()}) // nobody else is there to tell
		return
	}
	go func() {
		defer p.stdin.Close()
		for {
			var next request
			if in.Decode(&next) != nil {
				break
			}
			_, _ = p.stdin.Write(next.Stdin) // the command need not read its input
			if next.EOF {
				p.stdin.Close()
			}
		}
		if !a.ignoresDrop {
			a.kill(p.pid)
		}
	}()
	var streams sync.WaitGroup
	streams.Go(func() { forward(p.stdout, func(data []byte) { _ = out.Encode(reply{Stdout: data}) }) })
	streams.Go(func() { forward(p.stderr, func(data []byte) { _ = out.Encode(reply{Stderr: data}) }) })
	streams.Wait()
	_ = out.Encode(reply{Done: true, Code: <-p.exited})
}

// forward reads a stream to its end and closes it.
func forward(stream io.ReadCloser, send func([]byte)) {
	defer stream.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := stream.Read(buffer)
		if n > 0 {
			send(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

type process struct {
	pid                   int
	stdin, stdout, stderr *os.File
	exited                chan int
}

func (a *agent) start(args []string) (*process, error) {
	path := args[0]
	if dir, name := filepath.Split(path); slices.Contains([]string{"", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"}, dir) {
		path = filepath.Join(a.tools, name)
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("exec: %q: executable file not found in $PATH", args[0])
		}
	}
	p := &process{exited: make(chan int, 1)}
	var theirs [3]*os.File
	var errs [3]error
	theirs[0], p.stdin, errs[0] = os.Pipe()
	p.stdout, theirs[1], errs[1] = os.Pipe()
	p.stderr, theirs[2], errs[2] = os.Pipe()
	for _, f := range theirs {
		defer f.Close()
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	started, err := os.StartProcess(path, args, &os.ProcAttr{Dir: a.home, Env: a.env, Files: theirs[:]})
	if err != nil {
		return nil, err
	}
	p.pid = started.Pid
	a.waiting[p.pid] = p.exited
	return p, started.Release()
}
