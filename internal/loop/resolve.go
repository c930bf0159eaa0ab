package loop

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// stallTimeout ends a Resolve that reports no progress. A pull may rightly take hours.
const stallTimeout = 10 * time.Minute

// resolution is a call of Resolve.
type resolution struct {
	backend backend.Backend
	spec    profile.Spec
	cancel  context.CancelCauseFunc
}

// respec has a pool resolve its spec again, unless that very spec is being
// resolved: a reload must not restart an hour's pull.
func (p *pool) respec(spec profile.Spec) {
	if r := p.resolving; r != nil {
		if r.backend == p.backend && reflect.DeepEqual(r.spec, spec) && reflect.DeepEqual(p.Spec, spec) {
			return
		}
		r.cancel(nil)
	}
	p.Respec(spec)
}

func (l *Loop) resolve(p *pool, refresh bool) {
	ctx, cancel := context.WithCancelCause(l.ctx)
	b, spec := p.backend, p.Spec
	p.resolving = &resolution{b, spec, cancel}

	l.effects.Go(func() {
		stalled := fmt.Errorf("no progress for %v", stallTimeout)
		watchdog := time.AfterFunc(stallTimeout, func() { cancel(stalled) })
		resolved, err := b.Resolve(ctx, backend.ResolveRequest{
			Owner: l.owner, Spec: spec, Refresh: refresh,
			Progress: func(line string) {
				watchdog.Reset(stallTimeout)
				l.post(func() { l.emit(p, lifecycle.Event{Kind: lifecycle.Notice, Message: line}) })
			},
		})
		if !watchdog.Stop() && err != nil {
			err = fmt.Errorf("%w: %w", stalled, err)
		}
		cancel(nil)
		l.tell(p, func() {
			p.resolving = nil
			p.Resolved(plan.NewRevision(spec, b, resolved), refresh, err, l.now)
		})
	})
}
