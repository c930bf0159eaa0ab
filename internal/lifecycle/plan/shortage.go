package plan

import "time"

// A level is how much of a host's disk or memory is free, and how fast that is falling.
type level struct {
	free int64
	at   time.Time // zero if free is unknown
	rate float64   // in bytes a second
	// The next rate is worked out from this earlier reading.
	from   int64
	fromAt time.Time
}

func (l level) known() bool { return !l.at.IsZero() }

// after returns the level after a new reading. The rate covers at least a window, so that one burst is no trend.
func (l level) after(free int64, now time.Time, window time.Duration) level {
	if !l.known() {
		return level{free: free, at: now, from: free, fromAt: now}
	}
	l.free = free
	l.at = now
	if span := now.Sub(l.fromAt); span >= window {
		l.rate = float64(max(l.from-free, 0)) / span.Seconds()
		l.from = free
		l.fromAt = now
	}
	return l
}

// earlyReserves is the most reserves that can be free while a level counts as running out.
const earlyReserves = 3

// runningOut reports whether less than the reserve is free, or little more
// is and all of it will be gone in the time that it takes to stop a job.
func (l level) runningOut(reserve int64, lead time.Duration) bool {
	early := min(l.rate*lead.Seconds(), float64(earlyReserves*reserve))
	return l.known() && l.free < max(reserve, int64(early))
}

// timeToUse returns how long some bytes last at a rate in bytes a second, within two bounds.
func timeToUse(bytes int64, rate float64, least, most time.Duration) time.Duration {
	seconds := min(float64(bytes)/rate, most.Seconds())
	return max(time.Duration(seconds*float64(time.Second)), least)
}
