package loop

import (
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// A fact is something that has happened outside the loop's goroutine. Only that goroutine applies it.
type fact interface {
	apply(l *Loop)
}

// A poolFact is a fact about one pool, which is stepped afterwards.
type poolFact interface {
	applyTo(l *Loop, p *pool)
}

// post hands a fact to the loop's goroutine. Any other goroutine may call it.
func (l *Loop) post(f fact) {
	select {
	case l.facts <- f:
	case <-l.stopped:
	}
}

// postAfter posts a fact once some time has passed, unless the loop ends first.
func (l *Loop) postAfter(d time.Duration, f fact) {
	l.effects.Go(func() {
		if timing.Sleep(l.ctx, d) {
			l.post(f)
		}
	})
}

// postTo is post for a fact about a pool.
func (l *Loop) postTo(p *pool, f poolFact) { l.post(aboutPool{p, f}) }

type aboutPool struct {
	pool *pool
	fact poolFact
}

func (f aboutPool) apply(l *Loop) {
	f.fact.applyTo(l, f.pool)
	l.markDirty(f.pool)
}
