// Package demo shows PitCrew at work with no account, network or Docker. It
// plays a list of acts, in each of which a real manager serves the jobs of a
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
	// Show words what history has of a job, with which [Run] ends. Nil means that none is shown.
	Show func(ctx context.Context, from *history.Reader, ref string) (string, error)
}

// Run plays the demo and prints a summary. It fails if a job was lost or
// something was left behind. When ctx ends it lets running jobs finish, cancels
// the others and sums up, which is no error.
//
// Each worker runs this program with the argument "demo-runner", which must lead to [Runner].
func Run(ctx context.Context, o Options) error { return perform(ctx, o, acts()) }

func perform(ctx context.Context, o Options, acts []act) (err error) {
	s, err := newStage(ctx, o, newNarrator(cmp.Or(o.Out, io.Discard)))
	if err != nil {
		return err
	}
	// Clearing up is not cut short.
	after := context.WithoutCancel(ctx)
	defer func() { err = errors.Join(err, s.close(after)) }()

	s.narrator.say("A real manager serves a simulated GitHub. Each worker is %s.", s.workers.noun)
	for i, a := range acts {
		if err != nil || ctx.Err() != nil {
			break
		}
		s.narrator.say("\n%d/%d  %s", i+1, len(acts), a.title)
		err = s.play(ctx, a)
	}
	sum, unknown := s.summarize(after)
	if unknown != nil {
		return errors.Join(err, unknown)
	}
	s.narrator.say("\n%s", sum)
	if err == nil && ctx.Err() == nil && o.Show != nil {
		err = s.showFailure(after, o)
	}
	return errors.Join(err, sum.faults())
}

// showFailure shows the evidence of the job that failed.
func (s *stage) showFailure(ctx context.Context, o Options) error {
	page, err := s.history.Jobs(ctx, history.Filter{Result: string(githubtest.Failed), Limit: 1})
	if err != nil {
		return err
	}
	if len(page.Jobs) == 0 {
		return errors.Join(errors.New("the job that failed is not in history"), s.history.Fault())
	}
	ref := page.Jobs[0].Ref()
	text, err := o.Show(ctx, s.history.Reader, ref)
	if err == nil {
		s.narrator.say("\nThe workers are gone, and their evidence is kept. For the job that failed:\n\n$ pitcrew job %s\n%s", ref, text)
		s.narrator.say("\nTo watch live traffic in the console: pitcrew demo --serve")
	}
	return err
}
