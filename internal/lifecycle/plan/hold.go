package plan

import (
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
)

// Hold delays a pool's starts because GitHub refuses to register runners, or
// the backend is full.
type Hold struct {
	Backoff
	Err error

	whilePreparing bool
}

// Full reports that the backend has no room, which is no failure.
func (h Hold) Full() bool { return errors.Is(h.Err, backend.ErrNoRoom) }

// Throttled reports that GitHub's rate limit is in force, which is no failure either.
func (h Hold) Throttled() bool { return errors.Is(h.Err, github.ErrThrottled) }

func (p *Pool) holdStarts(err error, now time.Time) {
	p.Hold.Err = err
	// Workers that started together fail together, and count once.
	if !now.Before(p.Hold.Until) {
		p.Hold.Fail(p.Key, maxCallWait, now)
	}
}

// backendHadRoom ends a hold for a full backend.
func (p *Pool) backendHadRoom() {
	if p.Hold.Full() {
		p.Hold = Hold{}
	}
}

// registrationWorked ends a hold for GitHub.
func (p *Pool) registrationWorked() {
	if !p.Hold.Full() {
		p.Hold = Hold{}
	}
}

// expireHold ends a hold that no start has tested for a while.
func (p *Pool) expireHold(c *clock) []Action {
	holdUntested := p.Hold.Failures > 0 && p.countWorkers().settingUp == 0 && p.realJobs(c) == 0
	if holdUntested && c.reached(p.Hold.Until.Add(probeAfter)) {
		return []Action{{Verb: endHold}}
	}
	return nil
}
