package loop

import (
	"context"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// workerIO holds a worker's calls and streams, which its plan does not see.
type workerIO struct {
	setUp       context.Context // of the calls that bring it up
	cancelSetUp context.CancelFunc
	jit         profile.Secret // held between Register and Launch
	follower    *follower      // nil unless its output is being read
	recording   *recording     // nil unless its output is being recorded
}

// ioOf returns a worker's workerIO, and makes it if need be.
func (l *Loop) ioOf(p *pool, w *plan.Worker) *workerIO {
	wio := p.workerIO[w]
	if wio == nil {
		wio = &workerIO{}
		wio.setUp, wio.cancelSetUp = context.WithCancel(l.ctx)
		p.workerIO[w] = wio
	}
	return wio
}

// releaseIO frees what is held for a worker that the plan has forgotten.
func (p *pool) releaseIO(w *plan.Worker) {
	if wio := p.workerIO[w]; wio != nil {
		wio.cancelSetUp()
		delete(p.workerIO, w)
	}
}
