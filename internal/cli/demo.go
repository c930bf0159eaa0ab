package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/pitcrew/pitcrew/internal/cli/demo"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

type demoCommand struct {
	Backend string `enum:"process,docker" default:"process" placeholder:"NAME" help:"What runs the workers: 'process' (the default) or, on Linux, 'docker'."`
	Serve   bool   `help:"Keep jobs coming, and serve the console, until Ctrl-C."`
	Address string `arg:"" optional:"" help:"The loopback address for --serve. Default: ${default_listen}, or any free port."`
}

func (demoCommand) Help() string {
	return `A real manager takes jobs from a simulated GitHub on this machine. Add --log-level debug to see the manager's log. The mirror is real too, but the demo makes each job's calls to it. Nothing is kept afterwards.

Examples:

	pitcrew demo
	pitcrew demo --serve
	pitcrew demo --serve 127.0.0.1:9000
	pitcrew demo --backend docker`
}

func (c demoCommand) Run(in *invocation) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process

	options := demo.Options{Backend: c.Backend, Out: in.Stdout, Show: showJob}
	if in.logger.Enabled(ctx, slog.LevelDebug) {
		options.Logger = in.logger
	}
	switch {
	case c.Serve:
		listener, err := c.listen(ctx)
		if err != nil {
			return err
		}
		defer listener.Close()
		return demo.Serve(ctx, options, listener, in.logger)
	case c.Address != "":
		return program.Misuse(errors.New("an address needs --serve: add --serve, or leave the address out"))
	}
	return demo.Run(ctx, options)
}

func showJob(ctx context.Context, reader *history.Reader, ref string) (string, error) {
	report, err := findJob(ctx, reader, history.Query{Ref: ref})
	return jobReportText(report), err
}

func (c demoCommand) listen(ctx context.Context) (net.Listener, error) {
	address := cmp.Or(c.Address, assemble.DefaultListen)
	if _, _, err := net.SplitHostPort(address); err != nil || !guard.Loopback(address) {
		return nil, program.Misusef("the demo listens only on this machine, and %.60q is not a loopback address: use one such as %s", address, assemble.DefaultListen)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil && c.Address == "" {
		return new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	}
	return listener, err
}

// demoRunnerCommand is the process of one of the demo's workers.
type demoRunnerCommand struct{}

func (demoRunnerCommand) Run(*invocation) error {
	return program.Exit(demo.Runner(context.Background()))
}
