package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

// A floor serves jobs with the least work that any manager could. It knows of
// them at once, and makes bare containers. It registers their runners before the
// clock starts, and so that this gains it nothing, GitHub holds each one back
// until a registration begun with its container would have been answered.
type floor struct {
	*world
	listener github.Listener
	slots    int
	starting chan struct{} // has room for each container that may start at once
	due      sync.Map      // the time.Time at which a runner may connect, by its name
}

// startFloor holds a message session, without which GitHub assigns no job, until ctx ends.
func (w *world) startFloor(ctx context.Context, slots, width int) (*floor, error) {
	scope, err := github.NewScope(github.Options{URL: w.url, Token: profile.NewSecret(w.github.Token())})
	if err != nil {
		return nil, err
	}
	f := &floor{world: w, listener: scope.Listener(github.ScaleSet{Name: profileName(0)}), slots: slots, starting: make(chan struct{}, width)}
	w.github.InterceptRunners(func(r githubtest.Runner) githubtest.RunnerFault {
		due, _ := f.due.Load(r.Name)
		time.Sleep(time.Until(due.(time.Time)))
		return ""
	})
	capacity := make(chan int, 1)
	capacity <- slots
	var listening sync.WaitGroup
	listening.Go(func() {
		w.fail(f.listener.Listen(ctx, github.ListenRequest{Capacity: capacity, Report: func(github.Report) {}}))
	})
	w.stops = append(w.stops, listening.Wait)
	return f, nil
}

type runner struct {
	name string
	github.Registration
}

// prepare registers n runners, and returns a function that begins to run them.
func (f *floor) prepare(ctx context.Context, n int) (begin func(), err error) {
	runners := make([]runner, n)
	var registering errgroup.Group
	for i := range runners {
		r := &runners[i]
		r.name = "pitcrew-bench-" + rand.Text()
		registering.Go(func() (err error) {
			r.Registration, err = f.listener.Register(ctx, r.name)
			return err
		})
	}
	var serving sync.WaitGroup
	f.stops = append(f.stops, serving.Wait)
	return func() { serving.Go(func() { f.serve(ctx, runners) }) }, registering.Wait()
}

// serve reuses a slot as soon as its container exits, and removes that meanwhile.
func (f *floor) serve(ctx context.Context, runners []runner) {
	check := func(err error) {
		if err != nil {
			f.fail(fmt.Errorf("the floor: %w", err))
		}
	}
	var workers sync.WaitGroup
	slots := make(chan struct{}, f.slots)
	for _, r := range runners {
		slots <- struct{}{}
		workers.Go(func() {
			check(f.run(ctx, r))
			<-slots
			check(f.remove(ctx, r.name))
		})
	}
	workers.Wait()
}

func (f *floor) run(ctx context.Context, r runner) error {
	f.due.Store(r.name, time.Now().Add(registerTime))
	if err := f.start(ctx, r); err != nil {
		return err
	}
	exited, failed := f.engine.ContainerWait(ctx, r.name, container.WaitConditionNotRunning)
	select {
	case err := <-failed:
		return err
	case exit := <-exited:
		if exit.StatusCode != 0 {
			return fmt.Errorf("a runner exited with %d", exit.StatusCode)
		}
		return nil
	}
}

func (f *floor) start(ctx context.Context, r runner) error {
	f.starting <- struct{}{}
	defer func() { <-f.starting }()
	if err := ctx.Err(); err != nil {
		return err
	}
	// A call that is cut short may still make its container after the sweep.
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	config := &container.Config{Image: f.image.Tag, Cmd: []string{runScript}, Env: []string{jitVariable + "=" + r.JITConfig.Reveal()}}
	if _, err := f.engine.ContainerCreate(ctx, config, &container.HostConfig{NetworkMode: "host"}, nil, nil, r.name); err != nil {
		return err
	}
	return f.engine.ContainerStart(ctx, r.name, container.StartOptions{})
}
