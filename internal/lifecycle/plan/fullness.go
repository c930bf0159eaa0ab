package plan

import "time"

// refillTime is how long GitHub may take to fill a place that has come free, if a job is queued for it.
const refillTime = 5 * time.Second

// Intake says whether GitHub can assign another job to a pool. Unless it can,
// jobs may be queued there that the pool knows nothing of.
type Intake int

// The states of a pool's intake.
const (
	NotAsking Intake = iota // it is starting, paused or draining
	HasRoom
	Full
)

// Intake is that of a pool which has advertised that capacity, or 0 if it has not.
func (p *Pool) Intake(advertised int) Intake {
	switch {
	case p.HandedBack():
		return Full
	case !p.Demand.Known || advertised == 0:
		return NotAsking
	case p.Demand.Assigned >= advertised:
		return Full
	}
	return HasRoom
}

// Fullness follows a pool's intake over time. The zero value has never been full.
type Fullness struct {
	intake  Intake
	changed time.Time // when intake last changed
	since   time.Time // when the latest spell of being full began
	ended   time.Time // when that spell ended
	total   time.Duration
}

// Note takes in the pool's intake at a time.
func (f *Fullness) Note(intake Intake, now time.Time) {
	if intake == f.intake {
		return
	}
	switch {
	case f.intake == Full:
		f.total = f.Total(now)
		f.ended = now
	case intake == Full && now.Sub(f.ended) > refillTime:
		f.since = now
	}
	f.intake = intake
	f.changed = now
}

// Since is when the pool became full, or zero if it is not. The moment between
// one job's end and the next one's arrival does not count as a break.
func (f *Fullness) Since() time.Time {
	if f.intake != Full {
		return time.Time{}
	}
	return f.since
}

// Total is how long the pool has been full in all.
func (f *Fullness) Total(now time.Time) time.Duration {
	if f.intake != Full {
		return f.total
	}
	return f.total + now.Sub(f.changed)
}

// MayHaveQueued reports whether a job that arrives now may first have waited on GitHub for room.
func (f *Fullness) MayHaveQueued(now time.Time) bool {
	return f.intake != HasRoom || now.Sub(f.changed) <= refillTime
}
