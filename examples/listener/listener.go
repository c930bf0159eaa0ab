package main

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

// A listener serves one scale set of a queue.
type listener struct {
	queue *queue
	want  github.ScaleSet
}

// ensureSet finds or makes the scale set.
func (l *listener) ensureSet() (set *scaleSet, existed bool) {
	q := l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	set, existed = q.sets[l.want.Name]
	if !existed {
		set = &scaleSet{id: int64(len(q.sets) + 1)}
		q.sets[l.want.Name] = set
	}
	return set, existed
}

func (l *listener) Listen(ctx context.Context, req github.ListenRequest) error {
	set, existed := l.ensureSet()
	saved := strconv.FormatInt(set.id, 10)
	report := github.Report{ScaleSetID: set.id, Saved: saved, Unfamiliar: existed && req.Saved != saved, Connected: true}
	capacity := 0 // until the manager has sent one
	for {
		changed := l.update(set, capacity, &report)
		req.Report(report)
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case capacity = <-req.Capacity:
			capacity = max(capacity, 1)
		}
	}
}

// update assigns the set jobs up to its capacity, and puts its news in the report.
// The channel that it returns is closed at the next change.
func (l *listener) update(set *scaleSet, capacity int, report *github.Report) <-chan struct{} {
	q := l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	var left []*job
	for _, j := range q.jobs {
		if len(set.waiting)+set.running < capacity && slices.Contains(l.want.Labels, j.label) {
			set.waiting = append(set.waiting, j)
			q.record(set, github.JobAssigned, j)
		} else {
			left = append(left, j)
		}
	}
	q.jobs = left

	report.Assigned = len(set.waiting) + set.running
	report.Events = set.events
	set.events = nil
	return q.changed
}

func (l *listener) Register(_ context.Context, name string) (github.Registration, error) {
	set, _ := l.ensureSet()
	r := &runner{name: name, set: set, jitConfig: rand.Text()}
	q := l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	q.runners[name] = r
	return github.Registration{ScaleSetID: set.id, JITConfig: profile.NewSecret(r.jitConfig)}, nil
}

// Deregister holds the lock under which jobs start. So once it has succeeded, the
// manager can destroy the worker and lose no job.
func (l *listener) Deregister(_ context.Context, name string) error {
	q := l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if r, ok := q.runners[name]; ok && r.busy {
		return github.ErrBusy
	}
	delete(q.runners, name)
	q.announce()
	return nil
}

func (l *listener) Runners(context.Context) ([]github.Runner, error) {
	q := l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	var runners []github.Runner
	for name, r := range q.runners {
		runners = append(runners, github.Runner{Name: name, Offline: !r.connected, Elsewhere: r.set != q.sets[l.want.Name]})
	}
	return runners, nil
}
