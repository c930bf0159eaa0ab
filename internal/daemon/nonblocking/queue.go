// Package nonblocking keeps output that nobody reads, such as a full pipe or a stopped terminal, from stopping a daemon.
package nonblocking

import (
	"sync"
	"time"
)

const (
	// patience is how long a write waits for its reader, before it and later ones are queued.
	patience = 250 * time.Millisecond
	// maxQueued is the most writes that wait for a reader. Later ones are dropped.
	maxQueued = 4096
	// flushTimeout is how long queued output may hold up an exit.
	flushTimeout = 2 * time.Second
)

// A Queue makes the writes to one destination, in order.
type Queue struct {
	// Dropped is told how many writes were lost, once the reader has caught up. It may write.
	Dropped func(writes int)

	mu     sync.Mutex
	writes []func()
	lost   int
	// emptied is nil while nothing is being written, and is closed when that is so again.
	emptied chan struct{}
	// behind reports that a write has waited in vain, so that others need not.
	behind bool
}

// do returns once a write is done, unless the reader is slow.
func (q *Queue) do(write func()) {
	emptied := q.enqueue(write)
	if emptied == nil {
		return
	}
	select {
	case <-emptied:
	case <-time.After(patience):
		q.mu.Lock()
		defer q.mu.Unlock()
		q.behind = q.emptied != nil
	}
}

// enqueue returns what the caller should wait for, or nil.
func (q *Queue) enqueue(write func()) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.writes) == maxQueued {
		q.lost++
		return nil
	}
	q.writes = append(q.writes, write)
	if q.emptied == nil {
		q.emptied = make(chan struct{})
		go q.drain()
	}
	if q.behind {
		return nil
	}
	return q.emptied
}

func (q *Queue) drain() {
	for write := q.next(); write != nil; write = q.next() {
		write()
	}
}

// next returns the oldest write, or after the last of them the report of those that were lost, and then nil.
func (q *Queue) next() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.writes) > 0 {
		write := q.writes[0]
		q.writes = q.writes[1:]
		return write
	}
	if lost := q.lost; lost > 0 {
		q.lost = 0
		return func() { q.Dropped(lost) }
	}
	close(q.emptied)
	q.emptied = nil
	q.writes = nil
	q.behind = false
	return nil
}

// Flush waits a little for what is queued.
func (q *Queue) Flush() {
	q.mu.Lock()
	emptied := q.emptied
	q.mu.Unlock()
	if emptied == nil {
		return
	}
	select {
	case <-emptied:
	case <-time.After(flushTimeout):
	}
}
