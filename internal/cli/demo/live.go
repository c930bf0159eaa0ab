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

	env           *environment
	managerConfig pitcrew.Config
	observer      lifecycle.Observer
}

// NewLive prepares a manager, with workers as in [Run]. The caller closes it.
func NewLive(ctx context.Context, o Options) (*Live, error) {
	env, err := newEnvironment(ctx, o, newPrinter(cmp.Or(o.Out, io.Discard)))
	if err != nil {
		return nil, err
	}
	l := &Live{Config: liveConfig(), History: env.history, env: env}
	l.managerConfig.Budget = profile.Quantities(l.Config.Admission.Budget.Quantities)
	for _, p := range l.Config.Profiles {
		l.managerConfig.Pools = append(l.managerConfig.Pools, pitcrew.Pool{Profile: p.Value.Profile(p.Name)})
	}
	l.Manager, err = pitcrew.New(env.completeConfig(l.managerConfig, func(e lifecycle.Event) {
		env.printer.event(e)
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
	env := l.env
	env.printer.config(l.managerConfig)
	open, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	manager := runInBackground(ctx, l.Manager, fail)
	if status, err := l.Status(open); err == nil {
		env.owner = status.Owner
	}
	pause := time.Second
	next := batch{runsOn: "test", name: "first run", restores: true} // it fills the mirror
	for await(open, time.After(pause)) == nil {
		pause = time.Second + rand.N(4*time.Second)
		// A host that cannot keep up must not pile up jobs.
		const backlog = 16
		env.jobs = slices.DeleteFunc(env.jobs, ended)
		if len(env.jobs) < backlog {
			env.queue(next)
			next = randomBatch()
		}
	}
	for _, job := range env.jobs {
		job.Cancel()
	}
	return manager.stop()
}

// Close removes all that the demo made, even if ctx has ended.
func (l *Live) Close(ctx context.Context) error { return l.env.close(context.WithoutCancel(ctx)) }

func ended(job *githubtest.Job) bool {
	select {
	case <-job.Done():
		return true
	default:
		return false
	}
}

func liveConfig() (f config.File) {
	f.Mirror.On = true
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
		p.keys.MaxIdleAge = config.Duration(stepTimeout) // a runner gives up after twice that
		f.Profiles = append(f.Profiles, config.Named[config.Profile]{{Name: p.name, Value: p.keys}}...)
	}
	return f
}

// randomBatch draws a job. On average they use three quarters of the budget, so that bursts are withheld.
func randomBatch() batch {
	menu := []batch{
		{runsOn: "lint", name: "vet", duration: 4 * time.Second},
		{runsOn: "lint", name: "format", duration: 2 * time.Second},
		{runsOn: "lint", name: "docs", duration: 6 * time.Second},
		{runsOn: "test", name: "unit", matrix: 3, duration: 7 * time.Second, restores: true},
		{runsOn: "test", name: "end to end", duration: 16 * time.Second, restores: true},
		{runsOn: "build", name: "release", duration: 18 * time.Second, restores: true},
	}
	b := menu[rand.N(len(menu))]
	b.duration = b.duration/2 + rand.N(b.duration)
	if rand.N(7) == 0 {
		b.result = githubtest.Failed
	}
	return b
}
