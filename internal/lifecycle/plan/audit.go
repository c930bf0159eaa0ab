package plan

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	auditEvery = 5 * time.Minute
	// confirmAfter is how soon a second look follows one that found something amiss.
	// It is longer than a listing may be old, so that the second is made after the first look.
	confirmAfter = 30 * time.Second
	// ghostSpacing is the mean time between the replacements of a pool's ghosts.
	ghostSpacing = 2 * time.Second
)

// audit compares a pool's workers with GitHub's runners from time to time. One
// listing can miss a live runner, so it acts only on what two in a row show, or
// on one that lacks a runner which jobs also pass over.
type audit struct {
	running        bool
	lastAt, nextAt time.Time
	// suspects names the runners that were amiss in the last listing.
	suspects map[string]bool
	// inherited holds, by name, other pools' workers that are in this pool's scale set.
	inherited map[string]*Worker
}

func (p *Pool) auditRunners(c *clock) []Action {
	a := &p.audit
	serving := p.Demand.Known || p.HandedBack()
	if !p.Listed || !serving || a.running {
		return nil
	}
	if c.reached(a.nextAt) {
		return []Action{{Verb: Audit}}
	}
	// Either the demand is phantom or the worker is a ghost, and only GitHub's list tells which.
	for _, w := range p.workersIn(lifecycle.Idle) {
		if !p.idleWhileJobsWait(w, c) {
			continue
		}
		listedSince := a.lastAt.After(p.offeredSince(w))
		if !listedSince || c.reached(a.lastAt.Add(confirmAfter)) {
			return []Action{{Verb: Audit}}
		}
	}
	return nil
}

// Audited takes in the result of an Audit: the runners that this installation
// named, and that no other pool answers for.
func (p *Pool) Audited(runners []github.Runner, err error, now time.Time) {
	a := &p.audit
	if now.Sub(a.lastAt) < confirmAfter {
		a.suspects = nil // this listing is too soon to confirm the last
	}
	a.running = false
	a.lastAt = now
	a.nextAt = now.Add(confirmAfter)
	if err != nil {
		return
	}

	online := make(map[string]bool, len(runners))
	for _, r := range runners {
		online[r.Name] = !r.Offline && !r.Elsewhere
	}
	suspects := map[string]bool{}
	p.matchRunners(runners, suspects, now)
	p.findPhantoms(online, now)
	p.findGhosts(online, suspects, now)
	a.suspects = suspects
	if len(suspects) == 0 {
		a.nextAt = now.Add(auditEvery - jitter(p.Key, auditEvery/4))
	}
}

// matchRunners looks up each runner's worker. A runner with none is added to
// suspects, or removed if it was one already.
func (p *Pool) matchRunners(runners []github.Runner, suspects map[string]bool, now time.Time) {
	for _, r := range runners {
		w := p.Worker(r.Name)
		switch {
		case w != nil:
			if w.Adopted() {
				w.registration.elsewhere = r.Elsewhere
			}
		case p.audit.suspects[r.Name]:
			p.AdoptRunner(r.Name, now)
		default:
			suspects[r.Name] = true
		}
	}
}

// findPhantoms takes the waiting jobs not to exist if an online runner has been offered none for start_timeout.
func (p *Pool) findPhantoms(online map[string]bool, now time.Time) {
	passedOver := p.passedOver(p.Spec.StartTimeout, &clock{now: now})
	if slices.ContainsFunc(passedOver, func(w *Worker) bool { return online[w.Name] }) {
		p.Demand.Phantom = p.Waiting(now)
		p.Demand.believed = 0
	}
}

// findGhosts looks for idle workers whose runners are not online. Each is added to
// suspects, or given a time to be replaced if it was one already.
func (p *Pool) findGhosts(online, suspects map[string]bool, now time.Time) {
	var delay time.Duration
	for _, w := range p.workersIn(lifecycle.Idle) {
		isOnline, listed := online[w.Name]
		w.registration.unlisted = !listed
		switch {
		case isOnline:
			w.registration.replaceAt = time.Time{}
		case !w.registration.replaceAt.IsZero():
		case p.audit.suspects[w.Name]:
			w.registration.replaceAt = now.Add(delay)
			delay += ghostSpacing/2 + jitter(w.Name, ghostSpacing)
		default:
			suspects[w.Name] = true
		}
	}
}

// isGhost reports whether GitHub will never give a worker one of the pool's jobs, and it is time to replace it.
func (p *Pool) isGhost(w *Worker, c *clock) bool {
	r := &w.registration
	if w.available() && r.scaleSet != 0 && p.inFormerScaleSet(w) {
		return true
	}
	knownDead := w.State == lifecycle.Idle && !r.replaceAt.IsZero()
	if knownDead && (c.reached(r.replaceAt) || p.realJobs(c) > 0) {
		return true
	}
	return r.unlisted && p.idleWhileJobsWait(w, c)
}
