package loop

import (
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

// audit lists the runners that GitHub has for a pool, for the plan to compare with its workers.
func (l *Loop) audit(p *pool) {
	listener := p.listener
	l.effects.Go(func() {
		runners, err := getWithin(l.ctx, callTimeout, "list runners", listener.Runners)
		l.postTo(p, runnersListed{runners, err})
	})
}

type runnersListed struct {
	runners []github.Runner
	err     error
}

func (f runnersListed) applyTo(l *Loop, p *pool) {
	var ours []github.Runner
	for _, r := range f.runners {
		// Most are other pools', and that is the cheaper thing to find out.
		named := l.byKey[poolKey{plan.ProfileOf(r.Name), p.key.scope}]
		inOtherPool := named != nil && named != p
		if !inOtherPool && plan.Owns(l.owner, r.Name) {
			ours = append(ours, r)
		}
	}
	if f.err == nil {
		ours = p.Inherit(ours, l.removedPools(p.key.profile))
	}
	p.Audited(ours, f.err, l.now)
}
