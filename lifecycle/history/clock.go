package history

import "time"

const (
	// believeAfter is how long a store must run after the clock has jumped ahead before history expires by it.
	believeAfter = 24 * time.Hour
	// drift is the most that the clock may gain between two readings without that being a jump.
	drift = time.Minute
)

// retentionClock is the time by which history expires. Deleting cannot be undone,
// so it follows the host's clock back at once, and ahead only once that has held.
// Time in which no store ran is such a jump too, as nothing tells the two apart.
type retentionClock struct {
	time time.Time
	// lead is the least by which the host's clock has been ahead of it, and held for how long.
	lead, held time.Duration
}

func (c *retentionClock) columns() []any { return []any{new(1), (*stamp)(&c.time), &c.lead, &c.held} }

// advanced returns the clock after a store has run for some time, at the end of which the host's clock reads host.
func (c retentionClock) advanced(elapsed time.Duration, host time.Time) retentionClock {
	c.time = c.time.Add(elapsed)
	lead := host.Sub(c.time)
	switch {
	case lead <= drift:
		return retentionClock{time: host}
	case c.lead == 0:
		c.lead = lead
		return c
	}
	c.lead = min(c.lead, lead)
	c.held += elapsed
	if c.held < believeAfter {
		return c
	}
	return retentionClock{time: c.time.Add(c.lead)}
}

// advanceClock moves the stored clock on, and returns its time.
func (q querier) advanceClock(elapsed time.Duration, host time.Time) (time.Time, error) {
	clock, err := first(q, (*retentionClock).columns, `SELECT * FROM retention_clock`)
	if err != nil {
		return time.Time{}, err
	}
	if clock == nil {
		// It starts at the first thing that is still on record, which no later jump has touched.
		clock = &retentionClock{}
		err := q.row(`SELECT coalesce((SELECT heard FROM workers ORDER BY key LIMIT 1), ?)`, stamp(host)).Scan((*stamp)(&clock.time))
		if err != nil {
			return time.Time{}, err
		}
	}
	next := clock.advanced(elapsed, host)
	_, err = q.put("retention_clock", next.columns())
	return next.time, err
}
