package plan

import "time"

// clock is the time of one plan for one pool, and must not outlast a change to that pool. It remembers
// the earliest moment that the plan asked about and has not reached, which is when the answer can next change.
type clock struct {
	now, next time.Time
	// waiting is what [Pool.assignedWaiting] gave, if waitingKnown.
	waiting      int
	waitingKnown bool
}

func (c *clock) reached(t time.Time) bool {
	if !c.now.Before(t) {
		return true
	}
	if c.next.IsZero() || t.Before(c.next) {
		c.next = t
	}
	return false
}
