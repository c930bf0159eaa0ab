package loop

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	syncRetryCap = 5 * time.Second
	// syncOverdueAfter is how long jobs wait for a Sync before status says so. It is
	// longer than FileLock's wait for its lock, whose error says more.
	syncOverdueAfter = 5 * time.Second
	// firstListWait is how long a slow backend may hold up the first grant.
	// After that its pools' last charge stands in for their workers.
	firstListWait = 3 * time.Second
	leaveTimeout  = 3 * time.Second
)

// admissionClient is the manager's side of admission. One Sync is in flight at a time,
// and the next one sees every worker that the last one granted.
type admissionClient struct {
	member          admission.Member
	stale           bool // the last Sync's state or answer is out of date
	syncing         bool
	listingTimedOut bool // the first Sync waits for slow backends no longer
	generation      int  // counts configs, so that a grant under an old one is not used
	decision        admission.Decision
	err             error
	retry           plan.Backoff
	claims          claims
}

// syncDue reports whether to ask admission now. Every worker that can be found
// is charged before anything new is admitted.
func (l *Loop) syncDue() bool {
	a := &l.admission
	if !a.stale || a.syncing {
		return false
	}
	workersCounted := a.listingTimedOut || l.allBackendsAnswered()
	return workersCounted && !l.awaitsHostSize()
}

type firstListOverdue struct{}

func (firstListOverdue) apply(l *Loop) { l.admission.listingTimedOut = true }

// syncAdmission asks admission for a decision if one is due.
func (l *Loop) syncAdmission() {
	if !l.syncDue() {
		return
	}
	a := &l.admission
	a.stale = false
	a.syncing = true
	req := l.beginSync()
	result := admissionSynced{request: req, generation: a.generation}

	l.effects.Go(func() {
		overdue := time.AfterFunc(syncOverdueAfter, func() { l.post(syncOverdue{}) })
		defer overdue.Stop()
		result.decision, result.err = getWithin(l.ctx, callTimeout, "admission", func(ctx context.Context) (admission.Decision, error) {
			decision, err := req.sync(ctx, req.state)
			if err == nil && len(decision.Grants) != len(req.state.Pools) {
				err = fmt.Errorf("%d grants for %d pools", len(decision.Grants), len(req.state.Pools))
			}
			return decision, err
		})
		l.post(result)
	})
}

// syncOverdue gives the jobs that wait for a slow admitter their reason.
type syncOverdue struct{}

func (syncOverdue) apply(l *Loop) {
	a := &l.admission
	if a.syncing && a.err == nil {
		a.err = fmt.Errorf("admission has not answered for over %v, and no worker starts until it does", syncOverdueAfter)
		l.markAllDirty()
	}
}

type admissionSynced struct {
	request    syncRequest
	generation int // as it was when the Sync began

	decision admission.Decision
	err      error
}

func (f admissionSynced) apply(l *Loop) {
	a := &l.admission
	if f.err != nil || a.err != nil {
		l.markAllDirty()
	}
	a.err = f.err
	if f.err != nil {
		a.retry.Fail(l.owner, syncRetryCap, l.now)
		l.postAfter(a.retry.Until.Sub(l.now), syncRetryDue{})
		return
	}
	a.syncing = false
	a.retry = plan.Backoff{}
	if f.generation == a.generation {
		l.applyGrants(f.decision, f.request)
	}
}

type syncRetryDue struct{}

func (syncRetryDue) apply(l *Loop) {
	l.admission.syncing = false
	l.admission.stale = true
}

func (l *Loop) applyGrants(decision admission.Decision, req syncRequest) {
	for _, warning := range decision.Warnings {
		if !slices.Contains(l.admission.decision.Warnings, warning) {
			l.emit(nil, lifecycle.Event{Kind: lifecycle.Warning, Message: warning})
		}
	}
	l.admission.decision = decision
	for i, p := range req.active {
		l.applyGrant(p, decision.Grants[i], req.costs)
	}
	for i, sample := range req.samples {
		g := decision.Grants[len(req.active)+i]
		if sameWhileIdle(g, sample.grant) {
			continue
		}
		for _, p := range l.byProfile[sample.key.profile] {
			if !p.active {
				l.applyGrant(p, g, req.costs)
			}
		}
	}
	l.admission.claims.dropIdle()
}

// sameWhileIdle compares two grants of an idle pool. It starts and yields nothing, so their other fields are empty.
func sameWhileIdle(a, b admission.Grant) bool {
	return a.Advertise == b.Advertise && a.Guarantee == b.Guarantee
}

func (l *Loop) applyGrant(p *pool, g admission.Grant, costs map[string]profile.Quantities) {
	if p.awaitingGrant || plan.NeedsReplan(g, p.grant) {
		p.Grant(g, costs[p.key.profile])
		l.markDirty(p)
	}
	p.grant = g
	p.awaitingGrant = false
	// A start that the pool no longer wants stays charged until the next Sync.
	if g.Start > 0 {
		l.admission.stale = true
	}
}

// leaveAdmission tells admission which leases outlive this process.
func (l *Loop) leaveAdmission(ctx context.Context) {
	state := l.admissionState(l.gatherTerms(), l.pools)
	for i := range state.Pools {
		state.Pools[i].Jobs = 0
		state.Pools[i].Warm = 0
	}
	err := callWithin(context.WithoutCancel(ctx), leaveTimeout, "leave admission", func(ctx context.Context) error {
		_, err := l.admission.member.Sync(ctx, state)
		return err
	})
	l.warn(err)
	l.warn(l.admission.member.Close())
}
