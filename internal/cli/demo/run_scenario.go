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

// patience bounds each step that should take seconds, so that a broken demo ends.
const patience = time.Minute

// play starts an act's manager, follows the script until its last job ends, and drains.
func (s *stage) play(ctx context.Context, a act) error {
	timed, stop := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the act did not end within %s", patience))
	defer stop()
	playing, fail := context.WithCancelCause(timed)
	defer fail(nil)
	s.narrator.setting(a.config)
	earlier := len(s.jobs)
	manager, err := s.begin(ctx, a.config, fail)
	if err != nil {
		return err
	}

	if err = s.awaitReady(playing, manager.Manager, manager.changed); err == nil {
		err = s.follow(playing, a.script, func(c cue) (err error) {
			if err := manager.awaitTold(playing, s.held); err != nil {
				return err
			}
			if manager, err = s.handOver(ctx, manager, a, c, fail); err != nil {
				return err
			}
			defer s.release()
			return manager.awaitTold(playing, s.held)
		})
	}
	if manager == nil {
		return err
	}
	if ctx.Err() != nil {
		s.narrator.say("\nInterrupted: running jobs finish, and the others are canceled.")
		err = nil
	}
	s.cancelWaiting()
	s.release()
	// If the manager could not begin, that is the cause of any other error.
	if err = cmp.Or(manager.end(), err); err == nil && a.compare && ctx.Err() == nil {
		s.narrator.say("\n%s", compareWaits(a.config.Pools, states(s.jobs[earlier:])))
	}
	return err
}

// complete adds the stage to an act's config.
func (s *stage) complete(c pitcrew.Config, observe lifecycle.ObserverFunc) pitcrew.Config {
	c.StateDir, c.Logger, c.Observers, c.Recorder = s.stateDir, s.logger, []lifecycle.Observer{observe, s.history}, s.history
	c.Pools = slices.Clone(c.Pools)
	for i, pool := range c.Pools {
		c.Pools[i] = pitcrew.Pool{Profile: withImage{pool.Profile, s.workers.image}, Backend: s.workers.Backend, Scope: s.scope}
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
func (s *stage) awaitReady(ctx context.Context, manager *pitcrew.Manager, poolChanged <-chan struct{}) error {
	for {
		status, err := manager.Status(ctx)
		if err != nil {
			return err
		}
		s.owner = status.Owner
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

// follow queues each cue's jobs on time, and waits for them all to end.
func (s *stage) follow(ctx context.Context, script []cue, handOver func(cue) error) error {
	start := time.Now()
	for _, c := range script {
		if err := await(ctx, time.After(time.Until(start.Add(c.at)))); err != nil {
			return err
		}
		if !c.unattended {
			s.queue(c)
			continue
		}
		if err := handOver(c); err != nil {
			return err
		}
	}
	for _, job := range s.jobs {
		if err := await(ctx, job.Done()); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) queue(c cue) {
	s.narrator.cue(c)
	for _, spec := range c.jobs() {
		job := s.github.Queue(spec)
		s.jobs = append(s.jobs, job)
		if c.takes == 0 {
			s.held = append(s.held, job)
		}
	}
}

// release lets the held jobs end.
func (s *stage) release() {
	for _, job := range s.held {
		job.Finish()
	}
	s.held = nil
}

func (s *stage) cancelWaiting() {
	for _, job := range s.jobs {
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
