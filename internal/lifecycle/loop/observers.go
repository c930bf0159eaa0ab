package loop

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	queueLength = 1024
	// flushTimeout is how long a stopping manager waits for a slow observer.
	flushTimeout = 5 * time.Second
)

// queue holds the events that one observer has yet to see. They are pointers,
// so that an empty queue costs little.
type queue struct {
	events chan *lifecycle.Event
	done   chan struct{}
	missed int
}

// startObservers gives each observer a queue, and a goroutine that reads it.
func (l *Loop) startObservers() {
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
}

// flushObservers closes the queues, and waits a little for the observers to finish.
func (l *Loop) flushObservers() {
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

// emit tells the observers of an event in a pool, or in the manager if p is nil.
func (l *Loop) emit(p *pool, e lifecycle.Event) {
	e.Time = l.now
	if p != nil {
		e.Profile = p.key.profile
		e.Scope = p.key.scope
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

// warn emits an error as a warning, unless it is nil.
func (l *Loop) warn(err error) {
	if err != nil {
		l.emit(nil, lifecycle.Event{Kind: lifecycle.Warning, Message: err.Error()})
	}
}

// warningRaised is how an effect calls warn.
type warningRaised struct{ err error }

func (f warningRaised) apply(l *Loop) { l.warn(f.err) }
