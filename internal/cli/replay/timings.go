package replay

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const (
	// nearStartup is how far in time a recorded start-up may be from the replayed one that uses its timing.
	nearStartup = 30 * time.Second
	// nearEnd is how soon after a replayed worker's dismissal the recorded one must have ended, for its timing to be used.
	nearEnd = 5 * time.Second
)

// timings are how long a profile's workers took over each step.
type timings struct {
	cold, unparked startups
	// aborted are the start-ups that were cancelled. Their ready is how long they had run by then.
	aborted startups
	// connects are from a launch until the worker ran a job that was waiting.
	connects []time.Duration
	removals []time.Duration
}

// A startup is how long one worker took from its lease to its launch, and then to connect to GitHub.
type startup struct {
	leased  instant
	ready   time.Duration
	connect time.Duration
	// destroyed is when the worker was destroyed, if it never had a job.
	destroyed instant
	// connectKnown reports that a job was waiting to show connect.
	connectKnown bool
	used         bool
}

// remainingLease returns how long a worker that is dismissed now keeps its lease, if history tells.
func (b startup) remainingLease(now time.Time) (_ time.Duration, known bool) {
	left := b.destroyed.sub(instantOf(now))
	return left, left >= 0 && left <= nearEnd
}

type startups []startup

func (t *timings) addTimings(w *history.Worker) {
	if !w.Exited.IsZero() && !w.Ended.Before(w.Exited) && w.Cause == lifecycle.CauseFinished {
		t.removals = append(t.removals, w.Ended.Sub(w.Exited))
	}
	if !w.Created.IsZero() && w.Parked.After(w.Created) {
		t.cold = append(t.cold, startup{leased: instantOf(w.Created), ready: w.Parked.Sub(w.Created)})
	}
	if w.Cause == lifecycle.CauseGaveWay && !w.Leased.IsZero() && w.Launched.IsZero() && w.Parked.IsZero() {
		t.aborted = append(t.aborted, startup{leased: instantOf(w.Leased), ready: w.Ended.Sub(w.Leased), destroyed: instantOf(w.Ended)})
	}
	if w.Leased.IsZero() || w.Launched.Before(w.Leased) {
		return
	}
	b := startup{leased: instantOf(w.Leased), ready: w.Launched.Sub(w.Leased)}
	if w.JobStarted.IsZero() {
		b.destroyed = instantOf(w.Ended)
	}
	if (w.Tier == lifecycle.TierCold || w.Tier == lifecycle.TierStopped) && !w.JobStarted.Before(w.Launched) {
		b.connect = w.JobStarted.Sub(w.Launched)
		b.connectKnown = true
		t.connects = append(t.connects, b.connect)
	}
	if w.Tier == lifecycle.TierStopped || !w.Parked.IsZero() {
		t.unparked = append(t.unparked, b)
	} else {
		t.cold = append(t.cold, b)
	}
}

// finish estimates how long each aborted start-up would have taken, and sorts the start-ups.
func (t *timings) finish() {
	whole := t.cold
	random := rand.New(rand.NewPCG(1, 1))
	for _, b := range t.aborted {
		b.ready = max(b.ready, draw(whole, random).ready)
		t.cold = append(t.cold, b)
	}
	t.cold.sort()
	t.unparked.sort()
}

func (bs startups) sort() {
	slices.SortStableFunc(bs, func(a, b startup) int { return cmp.Compare(a.leased, b.leased) })
}

// take returns the unused start-up that is nearest to a time, because a host is
// slow at some times and quick at others. If none is near, it picks one at random.
func (bs startups) take(at instant, random *rand.Rand) startup {
	first, _ := slices.BinarySearchFunc(bs, at.add(-nearStartup), func(b startup, t instant) int { return cmp.Compare(b.leased, t) })
	var best *startup
	distance := nearStartup
	for i := first; i < len(bs) && bs[i].leased.sub(at) < distance; i++ {
		b := &bs[i]
		if d := b.leased.sub(at).Abs(); !b.used && d < distance {
			best, distance = b, d
		}
	}
	if best == nil {
		return draw(bs, random)
	}
	best.used = true
	return *best
}

// draw returns one of the samples, or the zero value if there is none.
func draw[T any](samples []T, random *rand.Rand) (sample T) {
	if len(samples) == 0 {
		return sample
	}
	return samples[random.IntN(len(samples))]
}
