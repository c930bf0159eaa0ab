package demo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// Live is a manager whose jobs never stop coming.
type Live struct {
	*pitcrew.Manager
	// Config has its profiles and its budget.
	Config  config.File
	History *history.Store

	stage    *stage
	fleet    pitcrew.Config
	observer lifecycle.Observer
}

// NewLive prepares a manager, with workers as in [Run]. The caller closes it.
func NewLive(ctx context.Context, o Options) (*Live, error) {
	s, err := newStage(ctx, o, newNarrator(cmp.Or(o.Out, io.Discard)))
	if err != nil {
		return nil, err
	}
	l := &Live{Config: liveConfig(), History: s.history, stage: s}
	l.fleet.Budget = profile.Quantities(l.Config.Admission.Budget.Quantities)
	for _, p := range l.Config.Profiles {
		l.fleet.Pools = append(l.fleet.Pools, pitcrew.Pool{Profile: p.Value.Profile(p.Name)})
	}
	l.Manager, err = pitcrew.New(s.complete(l.fleet, func(e lifecycle.Event) {
		s.narrator.event(e)
		l.observer.Observe(e)
	}))
	if err != nil {
		return nil, errors.Join(err, l.Close(ctx))
	}
	return l, nil
}

// Run serves until ctx ends, and then cancels the jobs and drains. It tells the observer of every event.
func (l *Live) Run(ctx context.Context, observer lifecycle.Observer) error {
	l.observer = observer
	s := l.stage
	s.narrator.setting(l.fleet)
	open, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	manager := startShift(ctx, l.Manager, fail)
	if status, err := l.Status(open); err == nil {
		s.owner = status.Owner
	}
	for pause := time.Second; await(open, time.After(pause)) == nil; pause = time.Second + rand.N(4*time.Second) {
		// A host that cannot keep up must not pile up jobs.
		const backlog = 16
		if s.jobs = slices.DeleteFunc(s.jobs, ended); len(s.jobs) < backlog {
			s.queue(nextCue())
		}
	}
	for _, job := range s.jobs {
		job.Cancel()
	}
	return manager.end()
}

// Close removes all that the demo made, even if ctx has ended.
func (l *Live) Close(ctx context.Context) error { return l.stage.close(context.WithoutCancel(ctx)) }

func ended(job *githubtest.Job) bool {
	select {
	case <-job.Done():
		return true
	default:
		return false
	}
}

func liveConfig() (f config.File) {
	f.Admission.Budget.Quantities = config.Quantities{profile.CPUs: 12, profile.Memory: 24 * units.GiB}
	for _, p := range []struct {
		name string
		cpus float64
		keys config.Profile
	}{
		{"lint", 1, config.Profile{Max: new(3), Hot: 1, HourlyCost: 0.02, Admission: config.Claim{Reserved: 1}}},
		{"test", 2, config.Profile{Max: new(5), Stopped: 2, Preinstall: "sleep 2", Admission: config.Claim{Reserved: 1, Borrowable: true, Weight: 2}}},
		{"build", 4, config.Profile{Max: new(2), Preinstall: "sleep 1"}},
	} {
		p.keys.Admission.Cost = config.Quantities{profile.CPUs: p.cpus, profile.Memory: p.cpus * 2 * units.GiB}
		p.keys.MaxIdleAge = config.Duration(patience) // a runner gives up after twice that
		f.Profiles = append(f.Profiles, config.Named[config.Profile]{{Name: p.name, Value: p.keys}}...)
	}
	return f
}

// nextCue draws a job. On average they use three quarters of the budget, so that bursts are withheld.
func nextCue() cue {
	menu := []cue{
		{runsOn: "lint", name: "vet", takes: 4 * time.Second},
		{runsOn: "lint", name: "format", takes: 2 * time.Second},
		{runsOn: "lint", name: "docs", takes: 6 * time.Second},
		{runsOn: "test", name: "unit", matrix: 3, takes: 7 * time.Second},
		{runsOn: "test", name: "end to end", takes: 16 * time.Second},
		{runsOn: "build", name: "release", takes: 18 * time.Second},
	}
	c := menu[rand.N(len(menu))]
	c.takes = c.takes/2 + rand.N(c.takes)
	if rand.N(7) == 0 {
		c.result = githubtest.Failed
	}
	return c
}
