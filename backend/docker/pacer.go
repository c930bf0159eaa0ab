package docker

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// With fewer concurrent calls, CPUs stand idle while the engine waits for its disk. With more, each call only takes longer.
	startsPerCPU   = 3
	removalsPerCPU = 2
	// maxRemovalDelay is how long a removal waits for starts.
	maxRemovalDelay = 5 * time.Second
	// maxStartGap is how long after a start another is expected. A removal in a shorter gap would slow that one down.
	maxStartGap = 500 * time.Millisecond
)

// A pacer limits the calls that cost an engine the most. Starts go in order of arrival. No job waits for a
// removal, so removals go while nothing is starting, or once they have waited long enough. The zero value assumes
// one CPU.
type pacer struct {
	mu               sync.Mutex
	cpus             int
	starts, removals pacerQueue
	lastStartEnded   time.Time
}

type pacerQueue struct {
	active  int
	waiting []*waiter
}

type waiter struct {
	admitted chan struct{}
	due      time.Time // when it stops waiting for starts
}

func (g *pacer) resize(cpus int) {
	g.update(func() { g.cpus = cpus })
}

// start waits for a turn to create and start a container. Calling leave ends the turn.
func (g *pacer) start(ctx context.Context) (leave func(), err error) {
	endTurn, err := g.enter(ctx, &g.starts, 0)
	if err != nil {
		return nil, err
	}
	return func() {
		g.update(func() { g.lastStartEnded = time.Now() })
		endTurn()
		time.AfterFunc(maxStartGap, g.recheck)
	}, nil
}

// removal waits for a turn to remove an exited container. Calling leave ends the turn.
func (g *pacer) removal(ctx context.Context) (leave func(), err error) {
	return g.enter(ctx, &g.removals, maxRemovalDelay)
}

func (g *pacer) enter(ctx context.Context, l *pacerQueue, delay time.Duration) (func(), error) {
	t := &waiter{admitted: make(chan struct{}), due: time.Now().Add(delay)}
	g.update(func() { l.waiting = append(l.waiting, t) })
	if delay > 0 {
		defer time.AfterFunc(delay, g.recheck).Stop()
	}
	leave := func() {
		g.update(func() {
			if i := slices.Index(l.waiting, t); i >= 0 {
				l.waiting = slices.Delete(l.waiting, i, i+1)
			} else {
				l.active--
			}
		})
	}
	select {
	case <-t.admitted:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// recheck admits whoever may go now that time has passed.
func (g *pacer) recheck() { g.update(func() {}) }

// update makes a change, and admits whoever may go after it.
func (g *pacer) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	cpus := max(g.cpus, 1)
	g.starts.admit(cpus*startsPerCPU, false)
	starting := g.starts.active > 0 || time.Since(g.lastStartEnded) < maxStartGap
	g.removals.admit(cpus*removalsPerCPU, starting)
}

func (l *pacerQueue) admit(limit int, onlyDue bool) {
	for l.active < limit && len(l.waiting) > 0 {
		if onlyDue && time.Now().Before(l.waiting[0].due) {
			return
		}
		close(l.waiting[0].admitted)
		l.waiting = l.waiting[1:]
		l.active++
	}
}
