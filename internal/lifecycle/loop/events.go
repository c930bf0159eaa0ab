package loop

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	queueLength = 1024
	// flushTimeout is how long a stopping manager waits for a slow observer.
	flushTimeout = 5 * time.Second
	// withheldDelay keeps quiet about the moment between one job's end and the next one's start.
	withheldDelay = 2 * time.Second
)

// queue holds the events that one observer has yet to see. They are pointers,
// so that an empty queue costs little.
type queue struct {
	events chan *lifecycle.Event
	done   chan struct{}
	missed int
}

// openQueues starts the observers, and returns a function that lets them finish.
func (l *Loop) openQueues() (flush func()) {
	for _, observer := range l.observers {
		q := &queue{events: make(chan *lifecycle.Event, queueLength), done: make(chan struct{})}
		l.queues = append(l.queues, q)
		go func() {
			defer close(q.done)
			for e := range q.events {
				observer.Observe(*e)
			}
		}()
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		for _, q := range l.queues {
			close(q.events)
			select {
			case <-q.done:
			case <-ctx.Done():
			}
		}
	}
}

// emit tells the observers of an event in a pool, or in the manager if p is nil.
func (l *Loop) emit(p *pool, e lifecycle.Event) {
	e.Time = l.now
	if p != nil {
		e.Profile, e.Scope = p.key.profile, p.key.scope
	}
	for _, q := range l.queues {
		own := e
		own.Missed = q.missed
		select {
		case q.events <- &own:
			q.missed = 0
		default:
			q.missed++
		}
	}
}

func (l *Loop) warn(err error) {
	if err != nil {
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Warning, Message: err.Error()})
	}
}

// emitted is what observers last heard about a pool.
type emitted struct {
	health        lifecycle.Health
	warnings      []string
	withheldSince time.Time
	handedBack    bool
}

// emitChanges emits what has changed in a pool. It returns when to call it again,
// if that is not at the next fact.
func (l *Loop) emitChanges(p *pool) (again time.Time) {
	for _, change := range p.Changes() {
		e := lifecycle.Event{Kind: lifecycle.WorkerChanged, Worker: workerStatus(&change.Worker)}
		if change.Ended {
			e.Kind = lifecycle.WorkerEnded
			p.exits[e.Worker.Cause]++
		}
		l.emit(p, e)
	}

	a, health := &p.emitted, l.health(p)
	warnings := p.warnings(health)
	for _, warning := range warnings {
		if !slices.Contains(a.warnings, warning) {
			l.emit(p, lifecycle.Event{Kind: lifecycle.Warning, Message: warning})
		}
	}
	a.warnings = warnings
	if p.HandedBack() && !a.handedBack {
		l.emit(p, lifecycle.Event{Kind: lifecycle.Notice, Message: "jobs wait on GitHub until a worker is ready for them, and keep their place in line"})
	}
	a.handedBack = p.HandedBack()

	switch {
	case health.Condition != lifecycle.Withheld:
		a.withheldSince = time.Time{}
	case a.withheldSince.IsZero():
		a.withheldSince = l.now
	}
	if due := a.withheldSince.Add(withheldDelay); l.now.Before(due) {
		return due
	}
	if healthChanged(health, a.health) {
		a.health = health
		l.emit(p, lifecycle.Event{Kind: lifecycle.PoolChanged, Health: l.withAdmissionDetail(p, health)})
	}
	return time.Time{}
}

func healthChanged(now, before lifecycle.Health) bool {
	if now.Condition != before.Condition {
		return true
	}
	return now.Condition != lifecycle.Ready && now.Reason != before.Reason || now.Condition == lifecycle.Failing && now.Detail != before.Detail
}
