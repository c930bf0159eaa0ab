package docker

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// Above these numbers of concurrent calls an engine gets no more done, and each call takes longer.
	startsPerCPU   = 1.5
	removalsPerCPU = 2
	// maxRemovalDelay is how long a removal waits for starts.
	maxRemovalDelay = 5 * time.Second
)

// A pacer limits the calls that cost an engine the most. Starts go in order of arrival. No job waits for a
// removal, so removals go while nothing is starting, or once they have waited long enough. The zero value assumes
// one CPU.
type pacer struct {
	mu               sync.Mutex
	cpus             int
	starts, removals pacerQueue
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
	return g.enter(ctx, &g.starts, 0)
}

// removal waits for a turn to remove an exited container. Calling leave ends the turn.
func (g *pacer) removal(ctx context.Context) (leave func(), err error) {
	return g.enter(ctx, &g.removals, maxRemovalDelay)
}

func (g *pacer) enter(ctx context.Context, l *pacerQueue, delay time.Duration) (func(), error) {
	t := &waiter{admitted: make(chan struct{}), due: time.Now().Add(delay)}
	g.update(func() { l.waiting = append(l.waiting, t) })
	if delay > 0 {
		defer time.AfterFunc(delay, func() { g.update(func() {}) }).Stop()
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

// update makes a change, and admits whoever may go after it.
func (g *pacer) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	cpus := max(g.cpus, 1)
	g.starts.admit(int(math.Ceil(float64(cpus)*startsPerCPU)), false)
	g.removals.admit(cpus*removalsPerCPU, g.starts.active > 0)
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
