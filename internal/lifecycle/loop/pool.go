package loop

import (
	"crypto/rand"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

type poolKey struct{ profile, scope string }

// pool is a plan.Pool with all that connects it to the world.
type pool struct {
	plan.Pool
	key poolKey

	// profile and backend are nil once the pool has left the config.
	profile profile.Profile
	backend backend.Backend
	// scope and listener are nil if there is no credential left for them.
	scope    github.Scope
	listener github.Listener
	set      github.ScaleSet
	// specChanged reports that set may no longer match the spec.
	specChanged bool

	session     *session
	listenRetry plan.Backoff
	report      github.Report // the latest, without its events
	fullness    plan.Fullness

	claim   admission.Pool
	policy  admission.Policy
	trial   bool // claim includes a worker to try a new spec
	changed bool // claim or policy has changed since the last Sync began
	asking  bool // the next grant answers such a change
	grant   admission.Grant

	workerIO  map[*plan.Worker]*workerIO
	resolving *resolution // nil unless a Resolve is in flight
	images    []string    // what it needed when images were last pruned
	exits     map[lifecycle.Cause]int
	emitted   emitted
	timer     *time.Timer
	dirty     bool
}

func (p *pool) removed() bool { return p.profile == nil }

// step carries out a pool's plan until nothing more is due.
func (l *Loop) step(p *pool) {
	l.refresh(p)
	name := func() string { return plan.Name(l.owner, p.key.profile, rand.Text()[:8]) }
	wake := p.Settle(l.now, name, func(a plan.Action) { l.perform(p, a) })

	l.watchJobs(p)
	l.pruneImages(p)
	l.updateClaim(p)
	l.updateRecord(p)
	retry := l.updateSession(p)
	p.fullness.Note(p.Intake(p.advertised()), l.now)
	l.wakeAt(p, wake, retry, l.emitChanges(p), nextCapacityCheck(p.Capacity, l.now))
}

// refresh brings what the operator and the clock want of a pool up to date.
func (l *Loop) refresh(p *pool) {
	switch {
	case l.stopping && l.fleet.Terminate:
		p.Mode = plan.Terminating
	case l.stopping || p.removed():
		p.Mode = plan.Draining
	case l.store.paused(p.key.profile):
		p.Mode = plan.Paused
	default:
		p.Mode = plan.Serving
	}
	p.Listed = p.Listed || l.workersKnown(p)
	if !p.removed() {
		p.Disk = l.stateOf(p.backend).disk.room
	}
	if until := p.Capacity.Until; !p.removed() && !until.IsZero() && !l.now.Before(until) {
		p.Capacity = p.profile.Capacity(l.now)
	}
	l.updateListener(p)
}

// nextCapacityCheck is when to look at the clock for a capacity's sake. Timers stand
// still while the host sleeps, so none is trusted for more than a minute.
func nextCapacityCheck(c profile.Capacity, now time.Time) time.Time {
	if c.Until.IsZero() {
		return time.Time{}
	}
	if wait := c.Until.Sub(now); wait > 0 {
		return now.Add(min(wait, time.Minute))
	}
	return now.Add(time.Second)
}

// wakeAt has the pool stepped at the earliest of the times that is not zero.
func (l *Loop) wakeAt(p *pool, times ...time.Time) {
	var earliest time.Time
	for _, t := range times {
		if !t.IsZero() && (earliest.IsZero() || t.Before(earliest)) {
			earliest = t
		}
	}
	switch {
	case p.timer != nil && earliest.IsZero():
		p.timer.Stop()
	case p.timer != nil:
		p.timer.Reset(time.Until(earliest))
	case !earliest.IsZero():
		p.timer = time.AfterFunc(time.Until(earliest), func() { l.tell(p, func() {}) })
	}
}
