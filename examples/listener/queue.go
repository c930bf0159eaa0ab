package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/github"
)

// A queue takes GitHub's place: it holds jobs, scale sets and runners. It is a
// [github.Scope]. A real one would be a service that outlives this process.
type queue struct {
	mu      sync.Mutex
	changed chan struct{} // closed and replaced at each change
	jobs    []*job        // that no set has yet
	sets    map[string]*scaleSet
	runners map[string]*runner
}

type job struct {
	github.Job
	label string
	work  func(context.Context)
}

type scaleSet struct {
	id      int64
	waiting []*job
	running int
	events  []github.JobEvent // not yet reported
}

type runner struct {
	name      string
	set       *scaleSet
	jitConfig string
	connected bool
	busy      bool
}

func newQueue() *queue {
	return &queue{changed: make(chan struct{}), sets: map[string]*scaleSet{}, runners: map[string]*runner{}}
}

func (q *queue) URL() string { return "queue://example" }

func (q *queue) Listener(set github.ScaleSet) github.Listener {
	if len(set.Labels) == 0 {
		set.Labels = []string{set.Name}
	}
	return &listener{queue: q, want: set}
}

// announce wakes every listener and runner. The caller holds mu.
func (q *queue) announce() {
	close(q.changed)
	q.changed = make(chan struct{})
}

// add queues a job for a runner with that label.
func (q *queue) add(name, label string, work func(context.Context)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, &job{Job: github.Job{ID: rand.Text(), Name: name}, label: label, work: work})
	q.announce()
}

// runRunner is a worker's runner: it takes one job. A manager reads the same
// three lines in its output as in that of GitHub's runner.
func (q *queue) runRunner(ctx context.Context, jitConfig string, out io.Writer) (exitCode int) {
	r := q.connect(jitConfig)
	if r == nil {
		return 1
	}
	say := func(text string) { fmt.Fprintf(out, "%sZ: %s\n", time.Now().UTC().Format(time.DateTime), text) }
	say("Listening for Jobs")
	j := q.awaitJob(ctx, r)
	if j == nil {
		return 0
	}
	say("Running job: " + j.Name)
	j.work(ctx)
	q.complete(r, j)
	say("Job " + j.Name + " completed with result: Succeeded")
	return 0
}

// connect returns the runner of a JIT config, which works once.
func (q *queue) connect(jitConfig string) *runner {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range q.runners {
		if r.jitConfig == jitConfig && !r.connected {
			r.connected = true
			return r
		}
	}
	return nil
}

// awaitJob starts a job on a runner. It returns nil if the runner is deregistered or ctx ends.
func (q *queue) awaitJob(ctx context.Context, r *runner) *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.runners[r.name] == r && ctx.Err() == nil {
		if len(r.set.waiting) > 0 {
			return q.start(r)
		}
		changed := q.changed
		q.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		q.mu.Lock()
	}
	return nil
}

// start gives a runner its set's oldest job. The caller holds mu.
func (q *queue) start(r *runner) *job {
	j := r.set.waiting[0]
	j.Runner = r.name
	r.busy = true
	r.set.waiting = slices.Delete(r.set.waiting, 0, 1)
	r.set.running++
	q.record(r.set, github.JobStarted, j)
	return j
}

func (q *queue) complete(r *runner, j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	j.Result = "succeeded"
	r.set.running--
	delete(q.runners, r.name)
	q.record(r.set, github.JobCompleted, j)
}

// record keeps an event for a set's listener. The caller holds mu.
func (q *queue) record(set *scaleSet, kind github.JobEventKind, j *job) {
	set.events = append(set.events, github.JobEvent{Kind: kind, Job: j.Job})
	q.announce()
}
