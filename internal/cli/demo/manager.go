package demo

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A shift is one manager, from its start to its stop.
type shift struct {
	*pitcrew.Manager
	// changed is signalled when a pool or a worker has.
	changed chan struct{}
	// busy has the name of each worker whose job the story has told of.
	busy   *sync.Map
	drain  context.CancelFunc
	served chan error
}

// begin starts a manager. If it cannot serve, fail gets the cause.
func (s *stage) begin(ctx context.Context, c pitcrew.Config, fail context.CancelCauseFunc) (*shift, error) {
	changed, busy := make(chan struct{}, 1), new(sync.Map)
	manager, err := pitcrew.New(s.complete(c, func(e lifecycle.Event) {
		s.narrator.event(e)
		if e.Kind == lifecycle.WorkerChanged && e.Worker.State == lifecycle.Busy {
			busy.Store(e.Worker.Name, true)
		}
		if e.Kind == lifecycle.PoolChanged || e.Kind == lifecycle.WorkerChanged {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}))
	if err != nil {
		return nil, err
	}
	m := startShift(ctx, manager, fail)
	m.changed, m.busy = changed, busy
	return m, nil
}

func startShift(ctx context.Context, manager *pitcrew.Manager, fail context.CancelCauseFunc) *shift {
	serving, drain := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() {
		err := manager.Run(serving)
		if err != nil {
			fail(err)
		}
		served <- err
	}()
	return &shift{Manager: manager, drain: drain, served: served}
}

// awaitTold waits until the story has told of each job from this manager, which hears of a start later than GitHub.
func (m *shift) awaitTold(ctx context.Context, jobs []*githubtest.Job) error {
	untold := func(job githubtest.JobState) bool {
		_, told := m.busy.Load(job.Runner)
		return !told
	}
	for slices.ContainsFunc(states(jobs), untold) {
		if err := await(ctx, m.changed); err != nil {
			return err
		}
	}
	return nil
}

// end drains, and waits for the manager to return.
func (m *shift) end() error {
	m.drain()
	defer time.AfterFunc(patience, m.Detach).Stop()
	return <-m.served
}

// handOver stops a manager under its running jobs, queues a cue's jobs while
// there is none, and starts another. It is not cut short, so that the workers
// have a manager to remove them. The result is nil if none could be started.
func (s *stage) handOver(ctx context.Context, old *shift, a act, c cue, fail context.CancelCauseFunc) (*shift, error) {
	const absence = 400 * time.Millisecond
	old.Detach()
	stopped := old.end()
	s.narrator.print(time.Now(), line{what: "stopped", detail: "the manager is gone, and its workers run on"})
	s.queue(c)
	time.Sleep(absence)
	s.narrator.print(time.Now(), line{what: "started", detail: "a new manager adopts the workers that it finds"})
	next, err := s.begin(ctx, a.config, fail)
	return next, errors.Join(stopped, err)
}
