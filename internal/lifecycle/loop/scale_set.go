package loop

import (
	"reflect"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// updateListener gives a pool a listener for its scale set as it should be now.
func (l *Loop) updateListener(p *pool) {
	if p.scope == nil {
		return
	}
	upToDate := p.listener != nil && p.set.SelfUpdate == p.Rollout.SelfUpdate() && !p.specChanged
	if upToDate {
		return
	}
	p.specChanged = false
	set := l.wantedScaleSet(p)
	if p.listener != nil && reflect.DeepEqual(set, p.set) {
		return
	}
	// The first listener gets what was saved even if the set's name has changed. It names
	// any session that a crash left open, to which GitHub would go on assigning jobs.
	if p.listener != nil && !sameScaleSet(set, p.set) {
		p.report = github.Report{}
	}
	p.listener = p.scope.Listener(set)
	p.set = set
	p.listenRetry.Until = time.Time{}
	l.store.addScaleSet(statedir.ScaleSet{Scope: p.key.scope, Name: set.Name, RunnerGroup: set.RunnerGroup})
	if p.session != nil {
		p.session.close()
	}
}

func (l *Loop) wantedScaleSet(p *pool) github.ScaleSet {
	set := github.ScaleSet{
		Name:        plan.ScaleSetName(p.key.profile, l.fleet.Instance),
		Labels:      p.Spec.AllLabels(),
		RunnerGroup: p.Spec.RunnerGroup,
		SelfUpdate:  p.Rollout.SelfUpdate(),
	}
	if p.removed() && p.set.Name != "" {
		set.Name = p.set.Name
	}
	return set
}

// sameScaleSet reports whether a and b name one scale set, whatever its settings.
func sameScaleSet(a, b github.ScaleSet) bool {
	return a.Name == b.Name && a.RunnerGroup == b.RunnerGroup
}
