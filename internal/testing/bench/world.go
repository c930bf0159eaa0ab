package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

const (
	repository = "acme/app"
	// latency is how long GitHub takes to answer any call, and registerTime a registration.
	latency      = 100 * time.Millisecond
	registerTime = 300 * time.Millisecond
)

// A world is a new GitHub and a new state directory, for one measurement.
type world struct {
	*host
	github *githubtest.Server
	url    string // of the scope
	home   string
	// fail ends the world's context, for a fault in the background.
	fail context.CancelCauseFunc
	// stops holds what ends the work in the background.
	stops []func()
}

// within runs measure in a world of its own, and removes the world's containers.
func (h *host) within(ctx context.Context, measure func(context.Context, *world) error) (err error) {
	options := githubtest.Options{Latency: latency}
	if h.private != nil {
		options.RunnerURL = "http://" + publicAddress
	}
	w := &world{host: h, github: githubtest.New(options)}
	w.github.Intercept(func(call githubtest.Call) (fault githubtest.Fault) {
		if call.Op == githubtest.OpRegisterRunner {
			fault.Delay = registerTime - latency
		}
		return fault
	})
	w.home, err = os.MkdirTemp(h.dir, "")
	if err != nil {
		return err
	}
	url, stopServing, err := h.serve(w.github)
	if err != nil {
		return err
	}
	defer stopServing()
	w.url = url + "/" + repository
	ctx, w.fail = context.WithCancelCause(ctx)

	err = measure(ctx, w)

	w.fail(nil)
	for _, stop := range w.stops {
		stop()
	}
	return errors.Join(err, h.sweep(ctx))
}

// serve serves GitHub to the manager and its runners, and returns the manager's URL.
func (h *host) serve(github http.Handler) (url string, stop func(), err error) {
	if h.private != nil {
		return h.private.serve(github)
	}
	server := httptest.NewServer(github)
	return server.URL, func() {
		server.CloseClientConnections()
		server.Close()
	}, nil
}

func profileName(i int) string { return fmt.Sprint("profile-", i) }

// queue adds jobs for the first profile. With no length they run until they are finished.
func (w *world) queue(n int, length time.Duration) (jobs []*githubtest.Job) {
	for range n {
		jobs = append(jobs, w.github.Queue(githubtest.JobSpec{Repository: repository, Labels: []string{profileName(0)}, Duration: length}))
	}
	return jobs
}

// awaitListening returns once n scale sets have a poll that asks for jobs.
func (w *world) awaitListening(ctx context.Context, n int) error {
	return await(ctx, "every profile to listen", func() (bool, error) {
		return len(slices.DeleteFunc(w.github.ScaleSets(), func(s githubtest.ScaleSet) bool { return s.Capacity == 0 })) == n, nil
	})
}

// awaitStarts returns when the last of the jobs started, by GitHub's record.
func awaitStarts(ctx context.Context, jobs []*githubtest.Job) (last time.Time, err error) {
	for _, job := range jobs {
		if err := await(ctx, "a job to start", func() (bool, error) { return !job.State().StartedAt.IsZero(), nil }); err != nil {
			return last, err
		}
		if started := job.State().StartedAt; started.After(last) {
			last = started
		}
	}
	return last, nil
}

// finish ends the jobs, fails unless all of them succeed, and waits until nothing is going on.
func (w *world) finish(ctx context.Context, jobs []*githubtest.Job) error {
	for _, job := range jobs {
		job.Finish()
		if phase := job.State().Phase; phase != githubtest.Succeeded {
			return fmt.Errorf("a job that should have succeeded is %s", phase)
		}
	}
	return await(ctx, "the workers to go", func() (bool, error) {
		// In this time the last message is acknowledged, and the next poll opens.
		if err := sleep(ctx, 3*latency); err != nil {
			return false, err
		}
		left, err := w.containers(ctx)
		return len(left) == 0, err
	})
}
