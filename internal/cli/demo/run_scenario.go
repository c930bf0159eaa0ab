package demo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// stepTimeout bounds each step that should take seconds, so that a broken demo ends.
const stepTimeout = time.Minute

// runScenario starts a scenario's manager, queues its jobs, waits for them to end, and drains.
func (env *environment) runScenario(ctx context.Context, sc scenario) error {
	timed, stop := context.WithTimeoutCause(ctx, stepTimeout, fmt.Errorf("the scenario did not end within %s", stepTimeout))
	defer stop()
	running, fail := context.WithCancelCause(timed)
	defer fail(nil)
	env.printer.config(sc.config)
	earlier := len(env.jobs)
	manager, err := env.startManager(ctx, sc.config, fail)
	if err != nil {
		return err
	}

	err = env.awaitReady(running, manager.Manager, manager.changed)
	if err == nil {
		err = env.queueBatches(running, sc.batches, func(b batch) (err error) {
			if err := manager.awaitStartsPrinted(running, env.held); err != nil {
				return err
			}
			manager, err = env.restartManager(ctx, manager, sc, b, fail)
			if err != nil {
				return err
			}
			defer env.release()
			return manager.awaitStartsPrinted(running, env.held)
		})
	}
	if manager == nil {
		return err
	}
	if ctx.Err() != nil {
		env.printer.printf("\nInterrupted: running jobs finish, and the others are canceled.")
		err = nil
	}
	env.cancelWaiting()
	env.release()
	// If the manager could not begin, that is the cause of any other error.
	err = cmp.Or(manager.stop(), err)
	if err == nil && sc.compareWaits && ctx.Err() == nil {
		env.printer.printf("\n%s", compareWaits(sc.config.Pools, states(env.jobs[earlier:])))
	}
	return err
}

// completeConfig adds the environment to a scenario's config.
func (env *environment) completeConfig(c pitcrew.Config, observe lifecycle.ObserverFunc) pitcrew.Config {
	c.StateDir = env.stateDir
	c.Logger = env.logger
	// One observer, so that a job's start is printed before its restore.
	observeThenRestore := lifecycle.ObserverFunc(func(e lifecycle.Event) {
		observe(e)
		env.restorer.observe(e)
	})
	c.Observers = []lifecycle.Observer{observeThenRestore, env.history}
	c.Recorder = env.history
	c.Pools = slices.Clone(c.Pools)
	for i, pool := range c.Pools {
		c.Pools[i] = pitcrew.Pool{Profile: withImage{pool.Profile, env.workers.image}, Backend: env.restorer.mirror.Wrap(env.workers.Backend), Scope: env.scope}
	}
	return c
}

// withImage is a profile with another image.
type withImage struct {
	profile.Profile
	image string
}

func (p withImage) Spec() profile.Spec {
	spec := p.Profile.Spec()
	spec.Image = p.image
	return spec
}

// awaitReady waits for every pool and its warm workers, so that no job's wait includes the manager's start.
func (env *environment) awaitReady(ctx context.Context, manager *pitcrew.Manager, poolChanged <-chan struct{}) error {
	for {
		status, err := manager.Status(ctx)
		if err != nil {
			return err
		}
		env.owner = status.Owner
		i := slices.IndexFunc(status.Pools, func(p lifecycle.PoolStatus) bool {
			return p.Condition != lifecycle.Ready || p.Count(lifecycle.Idle) < p.Hot || p.Count(lifecycle.Stopped) < p.Stopped
		})
		if i < 0 {
			return nil
		}
		if pool := status.Pools[i]; pool.Condition == lifecycle.Failing {
			return fmt.Errorf("profile %s cannot start: %s", pool.Profile, pool.Detail)
		}
		if err := await(ctx, poolChanged); err != nil {
			return err
		}
	}
}

// queueBatches queues each batch on time, and waits for them all to end.
func (env *environment) queueBatches(ctx context.Context, batches []batch, restart func(batch) error) error {
	start := time.Now()
	for _, b := range batches {
		if err := await(ctx, time.After(time.Until(start.Add(b.at)))); err != nil {
			return err
		}
		if b.afterEarlier {
			if err := env.awaitJobs(ctx); err != nil {
				return err
			}
		}
		if !b.whileManagerDown {
			env.queue(b)
			continue
		}
		if err := restart(b); err != nil {
			return err
		}
	}
	return env.awaitJobs(ctx)
}

// awaitJobs waits for every job that has been queued to end.
func (env *environment) awaitJobs(ctx context.Context) error {
	for _, job := range env.jobs {
		if err := await(ctx, job.Done()); err != nil {
			return err
		}
	}
	return nil
}

func (env *environment) queue(b batch) {
	env.printer.queued(b)
	for _, spec := range b.jobs() {
		if b.restores {
			env.jobs = append(env.jobs, env.restorer.queue(spec))
			continue
		}
		job := env.github.Queue(spec)
		env.jobs = append(env.jobs, job)
		if b.duration == 0 {
			env.held = append(env.held, job)
		}
	}
}

// release lets the held jobs end.
func (env *environment) release() {
	for _, job := range env.held {
		job.Finish()
	}
	env.held = nil
}

func (env *environment) cancelWaiting() {
	for _, job := range env.jobs {
		if job.State().Phase != githubtest.Running {
			job.Cancel()
		}
	}
}

func await[T any](ctx context.Context, c <-chan T) error {
	select {
	case <-c:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
