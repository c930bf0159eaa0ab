package cli

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

type runCommand struct{ fleetFlags }

// fleetFlags are taken by the commands that make a manager.
type fleetFlags struct {
	configFlag
	Flags profileFlags `embed:"" group:"Flags in place of a config:"`
}

func (f fleetFlags) document(in *invocation) (*config.Document, error) {
	return in.document(f.configFlag, cmp.Or(f.Flags.Name, defaultProfile))
}

func (runCommand) Help() string {
	return `Each job gets a fresh container. SIGTERM or Ctrl-C lets jobs finish and then stops; a second one leaves the workers running for the next start to adopt. SIGHUP reloads the config.

Examples:

	GITHUB_TOKEN=... pitcrew run --url https://github.com/acme/app
	pitcrew run --url github.com/acme --max 8 --hot 1 --cpus 2 --memory 4GiB
	pitcrew run --config /etc/pitcrew.yml --log-format json`
}

func (c runCommand) Run(in *invocation) error {
	// A reload that comes early, or a reader of the log that has gone, must not end the manager.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	r := newReloader(in, func() (*config.Document, error) { return c.document(in) })
	first, err := r.load(context.Background())
	if err != nil {
		return err
	}
	first.Logger = in.logger
	lock, err := claim(first.StateDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	whole := &controlled{reloader: r}
	if whole.evidence, err = openEvidence(in, r.current, defaultListen, whole.Status); err != nil {
		return err
	}
	defer whole.evidence.close()
	whole.evidence.attach(&first)
	manager, err := pitcrew.New(first)
	if err != nil {
		return program.Misuse(err)
	}
	whole.Manager = manager

	stops := make(chan os.Signal, 2)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(stops)
	in.announce(specs(first))
	in.warnOfPrivileges(r.current.privileges(), nil)

	// The control socket, the evidence and the signals outlive serving, and last through the shutdown.
	var helpers sync.WaitGroup
	defer helpers.Wait()
	alive, end := context.WithCancel(context.Background())
	defer end()
	serving, shutDown := context.WithCancel(alive)
	defer shutDown()
	whole.evidence.start(alive, &helpers, func() config.File { return r.view.Load().config })
	if listener := whole.evidence.listener; listener != nil {
		in.logger.Info("the console is open", "url", siteOf(listener.Addr()), "detail", "run `pitcrew console` to sign in")
	}
	helpers.Go(func() { whole.keepFiles(alive, lock) })
	// It is not waited for, as a reload may be stuck on a file that is a pipe.
	go r.serve(serving, manager, hangups)
	helpers.Go(func() {
		if err := control.Serve(alive, first.StateDir, whole); err != nil {
			in.logger.Error("other commands cannot reach this manager", "detail", err.Error())
		}
	})
	helpers.Go(func() {
		for {
			select {
			case <-alive.Done():
				return
			case <-stops:
				if serving.Err() == nil {
					shutDown()
					logShutdown(in.logger, r.view.Load().shutdown)
				} else {
					manager.Detach()
					in.logger.Info("detaching: workers run on, and the next start adopts them")
				}
			}
		}
	})
	err = manager.Run(serving)
	shutDown()
	r.closeAfterRun()
	return err
}

// controlled is a manager as the control socket and the console show it.
type controlled struct {
	*pitcrew.Manager
	*reloader
	evidence *evidence
}

// Status adds what is wrong with the feeds and the evidence, of which the manager knows nothing.
func (c *controlled) Status(ctx context.Context) (lifecycle.Status, error) {
	status, err := c.Manager.Status(ctx)
	status.Warnings = slices.Concat(status.Warnings, c.view.Load().warnings, c.evidence.warnings())
	return status, err
}

// ConsoleLink implements [control.Manager].
func (c *controlled) ConsoleLink() (string, error) { return c.evidence.consoleLink() }

func (in *invocation) announce(all []profile.Spec) {
	if !in.jsonLogs {
		_ = writeRunsOn(in.Stdout, all) // jobs can run without it
		return
	}
	for _, spec := range all {
		in.logger.Info("serving", "profile", spec.Name, "runs_on", spec.AllLabels())
	}
}

func (in *invocation) warnOfPrivileges(warnings, known []string) {
	for _, warning := range warnings {
		if !slices.Contains(known, warning) {
			in.logger.Warn("jobs can take over the host", "detail", warning)
		}
	}
}

func logShutdown(logger *slog.Logger, mode pitcrew.Shutdown) {
	const hurry = "; press Ctrl-C or send SIGTERM again to exit now and leave the workers running"
	switch mode {
	case pitcrew.Detach:
		logger.Info("stopping: workers run on, and the next start adopts them")
	case pitcrew.Terminate:
		logger.Info("stopping: destroying every worker" + hurry)
	default:
		logger.Info("stopping: waiting for jobs to finish" + hurry)
	}
}
