package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/pitcrew/pitcrew/internal/demo"
)

type demoCommand struct {
	Backend string `enum:"process,docker" default:"process" placeholder:"NAME" help:"Run workers as child processes (process, the default) or, on Linux, as containers (docker)."`
}

func (demoCommand) Help() string {
	return `A real manager serves the jobs of a simulated GitHub on loopback. With --log-level debug its own log is shown too.

Examples:

	pitcrew demo
	pitcrew demo --backend docker`
}

func (c demoCommand) Run(in *invocation) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process

	options := demo.Options{Backend: c.Backend, Out: in.Stdout}
	if in.logger.Enabled(ctx, slog.LevelDebug) {
		options.Logger = in.logger
	}
	return demo.Run(ctx, options)
}

// demoRunnerCommand is the process of one of the demo's workers.
type demoRunnerCommand struct{}

func (demoRunnerCommand) Run() error {
	return exitError{status: demo.Runner(context.Background())}
}
