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

// A rollout begins when a pool is given a spec, or its image is due to be checked. The
// backend resolves the spec, by pulling or building its image, and the result is a revision.
// From there plan.Rollout decides when the revision serves, and which workers it replaces.

// resolveCall is a call of Resolve.
type resolveCall struct {
	backend backend.Backend
	spec    profile.Spec
	cancel  context.CancelFunc
	// progress is the last line that the backend reported.
	progress string
}

// beginRollout has a pool resolve its spec again, unless that very spec is being
// resolved: a reload must not restart an hour's pull.
func (p *pool) beginRollout(spec profile.Spec) {
	p.specChanged = true
	if call := p.resolving; call != nil {
		unchanged := call.backend == p.backend && reflect.DeepEqual(call.spec, spec) && reflect.DeepEqual(p.Spec, spec)
		if unchanged {
			return
		}
		call.cancel()
	}
	p.SetSpec(spec)
}

func (l *Loop) resolve(p *pool, refresh bool) {
	ctx, cancel := context.WithCancel(l.ctx)
	call := &resolveCall{backend: p.backend, spec: p.Spec, cancel: cancel}
	p.resolving = call
	req := backend.ResolveRequest{
		Owner:    l.owner,
		Scope:    p.key.scope,
		Spec:     call.spec,
		Refresh:  refresh,
		Progress: func(line string) { l.post(resolveProgressed{p, call, line}) },
	}
	l.effects.Go(func() {
		defer cancel()
		resolved, err := stall.Resolve(ctx, call.backend, req)
		l.postTo(p, specResolved{call, resolved, refresh, err})
	})
}

type resolveProgressed struct {
	pool *pool
	call *resolveCall
	line string
}

func (f resolveProgressed) apply(l *Loop) {
	f.call.progress = f.line
	l.emit(f.pool, lifecycle.Event{Kind: lifecycle.Notice, Message: f.line})
}

type specResolved struct {
	call     *resolveCall
	resolved backend.Resolved
	refresh  bool
	err      error
}

func (f specResolved) applyTo(l *Loop, p *pool) {
	p.resolving = nil
	revision := plan.NewRevision(f.call.spec, f.call.backend, f.resolved)
	p.Resolved(revision, f.refresh, f.err, l.now)
}
