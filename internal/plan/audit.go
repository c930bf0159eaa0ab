package plan

import (
	"time"

	"github.com/pitcrew/pitcrew/github"
)

const (
	auditEvery = 5 * time.Minute
	// confirmAfter is how soon a second look follows one that found something amiss.
	confirmAfter = 30 * time.Second
	// ghostSpacing is the mean time between the replacements of a pool's ghosts.
	ghostSpacing = 2 * time.Second
)

// audit compares a pool's workers with GitHub's runners from time to time. One
// listing can miss a live runner, so it acts only on what two in a row show.
type audit struct {
	running  bool
	at       time.Time
	suspects map[string]bool
}

func (p *Pool) audits(c *clock) []Action {
	if p.Listed && p.Demand.Known && !p.audit.running && c.reached(p.audit.at) {
		return []Action{{Verb: Audit}}
	}
	return nil
}

// Audited takes in the result of an Audit: those of the scale set's runners
// that this installation named.
func (p *Pool) Audited(runners []github.Runner, err error, now time.Time) {
	a := &p.audit
	a.running, a.at = false, now.Add(confirmAfter)
	if err != nil {
		return
	}
	suspects := map[string]bool{}
	online := make(map[string]bool, len(runners))
	for _, r := range runners {
		online[r.Name] = !r.Offline
		switch {
		case p.Worker(r.Name) != nil:
		case a.suspects[r.Name]:
			p.Leftover(r.Name, now)
		default:
			suspects[r.Name] = true
		}
	}
	var delay time.Duration
	for _, w := range p.in(Idle) {
		switch {
		case online[w.Name]:
			w.ghostAt = time.Time{}
		case !w.ghostAt.IsZero():
		case a.suspects[w.Name]:
			w.ghostAt = now.Add(delay)
			delay += ghostSpacing/2 + jitter(w.Name, ghostSpacing)
		default:
			suspects[w.Name] = true
		}
	}
	if a.suspects = suspects; len(suspects) == 0 {
		a.at = now.Add(auditEvery - jitter(p.Key, auditEvery/4))
	}
}
