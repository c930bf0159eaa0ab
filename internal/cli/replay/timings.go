package replay

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const (
	// nearBoot is how far in time a recorded boot may be from the one that it stands for.
	nearBoot = 30 * time.Second
	// nearEnd is how soon after a worker's dismissal the one that it stands for must have gone, to time its removal.
	nearEnd = 5 * time.Second
)

// timings are how long a profile's workers took over each step.
type timings struct {
	cold, woken boots
	// cut are the boots that were given up, and whose ready is how far they came.
	cut boots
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
	// gone is when the worker was destroyed, if it never had a job.
	gone time.Time
	used bool
}

// left returns how long a worker that is dismissed now keeps its lease, if history tells.
func (b boot) left(now time.Time) (_ time.Duration, known bool) {
	left := b.gone.Sub(now)
	return left, left >= 0 && left <= nearEnd
}

type boots []boot

func (t *timings) learn(w *history.Worker) {
	if !w.Exited.IsZero() && !w.Ended.Before(w.Exited) && w.Cause == lifecycle.CauseFinished {
		t.removals = append(t.removals, w.Ended.Sub(w.Exited))
	}
	if !w.Created.IsZero() && w.Parked.After(w.Created) {
		t.cold = append(t.cold, boot{leased: w.Created, ready: w.Parked.Sub(w.Created)})
	}
	if w.Cause == lifecycle.CauseGaveWay && !w.Leased.IsZero() && w.Launched.IsZero() && w.Parked.IsZero() {
		t.cut = append(t.cut, boot{leased: w.Leased, ready: w.Ended.Sub(w.Leased), gone: w.Ended})
	}
	if w.Leased.IsZero() || w.Launched.Before(w.Leased) {
		return
	}
	b := boot{leased: w.Leased, ready: w.Launched.Sub(w.Leased)}
	if w.JobStarted.IsZero() {
		b.gone = w.Ended
	}
	if (w.Tier == lifecycle.TierCold || w.Tier == lifecycle.TierStopped) && !w.JobStarted.Before(w.Launched) {
		b.connect = new(w.JobStarted.Sub(w.Launched))
		t.connects = append(t.connects, *b.connect)
	}
	if w.Tier == lifecycle.TierStopped || !w.Parked.IsZero() {
		t.woken = append(t.woken, b)
	} else {
		t.cold = append(t.cold, b)
	}
}

// complete gives each cut boot the time that it would have taken, and puts the boots in order.
func (t *timings) complete() {
	whole, random := t.cold, rand.New(rand.NewPCG(1, 1))
	for _, b := range t.cut {
		b.ready = max(b.ready, draw(whole, random).ready)
		t.cold = append(t.cold, b)
	}
	t.cold.sort()
	t.woken.sort()
}

func (bs boots) sort() {
	slices.SortStableFunc(bs, func(a, b boot) int { return a.leased.Compare(b.leased) })
}

// take returns the nearest boot to a time that has not been taken, as a host is
// slow at some times and quick at others. If none is near, it draws any.
func (bs boots) take(at time.Time, random *rand.Rand) boot {
	first, _ := slices.BinarySearchFunc(bs, at.Add(-nearBoot), func(b boot, t time.Time) int { return b.leased.Compare(t) })
	var best *boot
	distance := nearBoot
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
