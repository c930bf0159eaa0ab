package loop

import (
	"context"
	"reflect"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/stall"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// resolution is a call of Resolve.
type resolution struct {
	backend backend.Backend
	spec    profile.Spec
	cancel  context.CancelFunc
	// progress is the last line that the backend reported.
	progress string
}

// setSpec has a pool resolve its spec again, unless that very spec is being
// resolved: a reload must not restart an hour's pull.
func (p *pool) setSpec(spec profile.Spec) {
	if r := p.resolving; r != nil {
		if r.backend == p.backend && reflect.DeepEqual(r.spec, spec) && reflect.DeepEqual(p.Spec, spec) {
			return
		}
		r.cancel()
	}
	p.Respec(spec)
}

func (l *Loop) resolve(p *pool, refresh bool) {
	ctx, cancel := context.WithCancel(l.ctx)
	r := &resolution{backend: p.backend, spec: p.Spec, cancel: cancel}
	p.resolving = r
	req := backend.ResolveRequest{Owner: l.owner, Scope: p.key.scope, Spec: r.spec, Refresh: refresh, Progress: func(line string) {
		l.post(func() {
			r.progress = line
			l.emit(p, lifecycle.Event{Kind: lifecycle.Notice, Message: line})
		})
	}}

	l.effects.Go(func() {
		defer cancel()
		resolved, err := stall.Resolve(ctx, r.backend, req)
		l.tell(p, func() {
			p.resolving = nil
			p.Resolved(plan.NewRevision(r.spec, r.backend, resolved), refresh, err, l.now)
		})
	})
}
