package plan

import "time"

// refillTime is how long GitHub may take to fill a place that has come free, if a job is queued for it.
const refillTime = 5 * time.Second

// Occupancy says whether GitHub can assign another job to a pool. Unless it can,
// jobs may be queued there that the pool knows nothing of.
type Occupancy int

// The states of a pool's occupancy.
const (
	NotAsking Occupancy = iota // it is starting, paused or draining
	HasRoom
	Full
)

// Occupancy is that of a pool which has advertised that capacity, or 0 if it has not.
func (p *Pool) Occupancy(advertised int) Occupancy {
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

// Fullness follows a pool's occupancy over time. The zero value has never been full.
type Fullness struct {
	occupancy Occupancy
	changed   time.Time // when occupancy last changed
	since     time.Time // when the latest spell of being full began
	ended     time.Time // when that spell ended
	total     time.Duration
}

// Note takes in the pool's occupancy at a time.
func (f *Fullness) Note(occupancy Occupancy, now time.Time) {
	if occupancy == f.occupancy {
		return
	}
	switch {
	case f.occupancy == Full:
		f.total = f.Total(now)
		f.ended = now
	case occupancy == Full && now.Sub(f.ended) > refillTime:
		f.since = now
	}
	f.occupancy = occupancy
	f.changed = now
}

// Since is when the pool became full, or zero if it is not. The moment between
// one job's end and the next one's arrival does not count as a break.
func (f *Fullness) Since() time.Time {
	if f.occupancy != Full {
		return time.Time{}
	}
	return f.since
}

// Total is how long the pool has been full in all.
func (f *Fullness) Total(now time.Time) time.Duration {
	if f.occupancy != Full {
		return f.total
	}
	return f.total + now.Sub(f.changed)
}

// MayHaveQueued reports whether a job that arrives now may first have waited on GitHub for room.
func (f *Fullness) MayHaveQueued(now time.Time) bool {
	return f.occupancy != HasRoom || now.Sub(f.changed) <= refillTime
}
