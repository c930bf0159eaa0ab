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

// A runningManager is one manager, from its start to its stop.
type runningManager struct {
	*pitcrew.Manager
	// changed is signalled when a pool or a worker changes.
	changed chan struct{}
	// busy has the name of each worker whose job's start has been printed.
	busy   *sync.Map
	drain  context.CancelFunc
	served chan error
}

// startManager starts a manager. If it cannot serve, fail gets the cause.
func (env *environment) startManager(ctx context.Context, c pitcrew.Config, fail context.CancelCauseFunc) (*runningManager, error) {
	changed := make(chan struct{}, 1)
	busy := new(sync.Map)
	manager, err := pitcrew.New(env.completeConfig(c, func(e lifecycle.Event) {
		env.printer.event(e)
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
	m := runInBackground(ctx, manager, fail)
	m.changed = changed
	m.busy = busy
	return m, nil
}

func runInBackground(ctx context.Context, manager *pitcrew.Manager, fail context.CancelCauseFunc) *runningManager {
	serving, drain := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() {
		err := manager.Run(serving)
		if err != nil {
			fail(err)
		}
		served <- err
	}()
	return &runningManager{Manager: manager, drain: drain, served: served}
}

// awaitStartsPrinted waits until each job's start has been printed. The manager learns of a start later than GitHub does.
func (m *runningManager) awaitStartsPrinted(ctx context.Context, jobs []*githubtest.Job) error {
	notPrinted := func(job githubtest.JobState) bool {
		_, printed := m.busy.Load(job.Runner)
		return !printed
	}
	for slices.ContainsFunc(states(jobs), notPrinted) {
		if err := await(ctx, m.changed); err != nil {
			return err
		}
	}
	return nil
}

// stop drains, and waits for the manager to return.
func (m *runningManager) stop() error {
	m.drain()
	defer time.AfterFunc(stepTimeout, m.Detach).Stop()
	return <-m.served
}

// restartManager stops a manager while its jobs run, queues a batch of jobs while
// there is none, and starts another. It ignores cancellation, so that the workers
// have a manager to remove them. The result is nil if none could be started.
func (env *environment) restartManager(ctx context.Context, old *runningManager, sc scenario, b batch, fail context.CancelCauseFunc) (*runningManager, error) {
	const absence = 400 * time.Millisecond
	old.Detach()
	stopped := old.stop()
	env.printer.row(time.Now(), line{what: "stopped", detail: "the manager is gone, and its workers keep running"})
	env.queue(b)
	time.Sleep(absence)
	env.printer.row(time.Now(), line{what: "started", detail: "a new manager adopts the workers that it finds"})
	next, err := env.startManager(ctx, sc.config, fail)
	return next, errors.Join(stopped, err)
}
