// Package demo shows PitCrew at work with no account, network or Docker. It
// runs a list of scenarios, in each of which a real manager serves the jobs of a
// simulated GitHub on loopback.
package demo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// Options says how to run the demo.
type Options struct {
	// Backend is "process", for child processes, or "docker", for containers
	// on this Linux host's engine. Empty means "process".
	Backend string
	// Out receives what happens, and the summary. Nil means nowhere.
	Out io.Writer
	// Logger receives the manager's own log. Nil means silence.
	Logger *slog.Logger
	// Show formats a job from history, which [Run] prints last. Nil means that none is shown.
	Show func(ctx context.Context, from *history.Reader, ref string) (string, error)
}

// Run plays the demo and prints a summary. It fails if a job was lost or
// something was left behind. When ctx ends it lets running jobs finish, cancels
// the others and sums up, which is no error.
//
// Each worker runs this program with the argument "demo-runner", which must lead to [Runner].
func Run(ctx context.Context, o Options) error { return runScenarios(ctx, o, scenarios()) }

func runScenarios(ctx context.Context, o Options, all []scenario) (err error) {
	env, err := newEnvironment(ctx, o, newPrinter(cmp.Or(o.Out, io.Discard)))
	if err != nil {
		return err
	}
	// Cleaning up continues after Ctrl-C.
	after := context.WithoutCancel(ctx)
	defer func() { err = errors.Join(err, env.close(after)) }()

	env.printer.printf("A real manager serves a simulated GitHub. Each worker is %s.", env.workers.noun)
	for i, sc := range all {
		if err != nil || ctx.Err() != nil {
			break
		}
		env.printer.printf("\n%d/%d  %s", i+1, len(all), sc.title)
		err = env.runScenario(ctx, sc)
	}
	sum, sumErr := env.summarize(after)
	if sumErr != nil {
		return errors.Join(err, sumErr)
	}
	env.printer.printf("\n%s", sum)
	if err == nil && ctx.Err() == nil && o.Show != nil {
		err = env.showFailure(after, o)
	}
	return errors.Join(err, sum.faults())
}

// showFailure shows what history kept of the job that failed.
func (env *environment) showFailure(ctx context.Context, o Options) error {
	page, err := env.history.Jobs(ctx, history.Filter{Result: string(githubtest.Failed), Limit: 1})
	if err != nil {
		return err
	}
	if len(page.Jobs) == 0 {
		return errors.Join(errors.New("the job that failed is not in history"), env.history.Fault())
	}
	ref := page.Jobs[0].Ref()
	text, err := o.Show(ctx, env.history.Reader, ref)
	if err == nil {
		env.printer.printf("\nThe workers are gone. The demo now deletes its history, but a real manager keeps it, and would show this for the job that failed:\n\n$ pitcrew job %s\n%s", ref, text)
		env.printer.printf("\nTo watch live traffic in the console: pitcrew demo --serve")
	}
	return err
}
