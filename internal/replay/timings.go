package replay

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// timings are how long a profile's workers took over each step.
type timings struct {
	cold, woken boots
	// connects are from a launch until the worker ran a job that was waiting.
	connects []time.Duration
	removals []time.Duration
}

// A boot is one worker's way from its lease to its launch, and on to GitHub.
type boot struct {
	leased time.Time
	ready  time.Duration
	// connect is nil if no job was waiting to show it.
	connect *time.Duration
	used    bool
}

type boots []boot

func (t *timings) learn(w *history.Worker) {
	if !w.Exited.IsZero() && !w.Ended.Before(w.Exited) && w.Cause == lifecycle.CauseFinished {
		t.removals = append(t.removals, w.Ended.Sub(w.Exited))
	}
	if w.Leased.IsZero() || w.Launched.Before(w.Leased) {
		return
	}
	b := boot{leased: w.Leased, ready: w.Launched.Sub(w.Leased)}
	if (w.Tier == lifecycle.TierCold || w.Tier == lifecycle.TierStopped) && !w.JobStarted.Before(w.Launched) {
		b.connect = new(w.JobStarted.Sub(w.Launched))
		t.connects = append(t.connects, *b.connect)
	}
	if w.Tier == lifecycle.TierStopped || w.Tier != lifecycle.TierCold && w.Leased.After(w.Created) {
		t.woken = append(t.woken, b)
	} else {
		t.cold = append(t.cold, b)
	}
}

func (bs boots) sort() {
	slices.SortStableFunc(bs, func(a, b boot) int { return a.leased.Compare(b.leased) })
}

// take returns the nearest boot to a time that has not been taken, as a host is
// slow at some times and quick at others. If none is near, it draws any.
func (bs boots) take(at time.Time, near time.Duration, random *rand.Rand) boot {
	first, _ := slices.BinarySearchFunc(bs, at.Add(-near), func(b boot, t time.Time) int { return b.leased.Compare(t) })
	var best *boot
	distance := near
	for i := first; i < len(bs) && bs[i].leased.Sub(at) < distance; i++ {
		if b := &bs[i]; !b.used && b.leased.Sub(at).Abs() < distance {
			best, distance = b, b.leased.Sub(at).Abs()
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
