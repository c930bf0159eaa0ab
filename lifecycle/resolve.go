package lifecycle

import (
	"context"
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/plan"
)

// stallTimeout ends a Resolve that reports no progress. A pull may rightly take hours.
const stallTimeout = 10 * time.Minute

func (l *Loop) resolve(p *pool, refresh bool) {
	ctx, cancel := context.WithCancelCause(l.ctx)
	p.cancelResolve = func() { cancel(nil) }
	b, spec := p.backend, p.Spec

	l.effects.Go(func() {
		stalled := fmt.Errorf("no progress for %v", stallTimeout)
		watchdog := time.AfterFunc(stallTimeout, func() { cancel(stalled) })
		resolved, err := b.Resolve(ctx, backend.ResolveRequest{
			Owner: l.owner, Spec: spec, Refresh: refresh,
			Progress: func(line string) {
				watchdog.Reset(stallTimeout)
				l.post(func() { l.emit(p, Event{Kind: Notice, Message: line}) })
			},
		})
		if !watchdog.Stop() && err != nil {
			err = fmt.Errorf("%w: %w", stalled, err)
		}
		cancel(nil)
		l.tell(p, func() { p.Resolved(plan.NewRevision(spec, b, resolved), refresh, err, l.now) })
	})
}
