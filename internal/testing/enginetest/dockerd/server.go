package dockerd

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// A server is a program that runs in the background, at most until its namespaces end.
type server struct{ exited chan struct{} }

// serve starts a program, and returns once ping succeeds.
func serve(ctx context.Context, cmd *exec.Cmd, logPath string, ping func(context.Context) error) (*server, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = ownProcessGroup()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{exited: make(chan struct{})}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	go func() {
		_ = cmd.Wait() // a kill is no failure
		close(s.exited)
		cancel()
	}()

	ticks := time.Tick(50 * time.Millisecond)
	for {
		err := ping(ctx)
		if err == nil {
			return s, nil
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil, fmt.Errorf("%w\n%s", err, readLog(logPath))
		}
	}
}

func readLog(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
