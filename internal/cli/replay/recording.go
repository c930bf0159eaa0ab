package replay

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// leadIn is how much is played before the period, so that the period begins
	// with the jobs and idle workers that were there.
	leadIn = 24 * time.Hour
	// handOver is how near to another job's end an assignment is taken to have waited for that end.
	handOver = 250 * time.Millisecond
)

// past is what a replay needs of history.
type past struct {
	period
	jobs    []*job // in order of arrival
	classes map[string]*class
	// pickUps are how long GitHub took to start a job on a runner that was waiting.
	pickUps []time.Duration
}

// period is the time that is measured: from its first job to the last news of any.
type period struct{ from, until time.Time }

// overlap is how much of a stretch lies in the period. A zero end means that it goes on.
func (p period) overlap(begin, end time.Time) time.Duration {
	if end.IsZero() || end.After(p.until) {
		end = p.until
	}
	return max(0, end.Sub(timing.Latest(begin, p.from)))
}

// class is what was recorded of one profile's workers.
type class struct {
	timings
	lengths  []time.Duration // of the jobs that ended
	finishes []time.Time     // when GitHub heard of those ends
	idle     []period
	// macOS reports that its workers were macOS guests.
	macOS bool
}

type job struct {
	order          int
	profile, scope string
	// arrived is when it was queued, or else assigned, by this host's clock.
	arrived time.Time
	queued  bool // arrived is when it was queued
	// lowerBound reports that it may have been queued for some time before it arrived.
	lowerBound bool
	// lead is how long before it arrived it is put in GitHub's queue.
	lead time.Duration
	// length lasts until its worker's exit, and windUp is the part of it after GitHub heard of its end.
	length, windUp time.Duration
	// withdrawn is when a job that never started went away. It has no length.
	withdrawn time.Time
	ending    ending
	// measured reports that its wait counts, in both columns.
	measured           bool
	recorded, replayed start

	over bool // it has left the replay's GitHub
}

// ending is what history knows of a job's end.
type ending int

const (
	ended ending = iota
	running
	unseen
	unstarted
)

// A start is how a job got its worker. The zero value means that it got none.
type start struct {
	at   time.Time
	tier lifecycle.Tier
	// pickUp is from assignment to start. It is recorded only for the hot tier.
	pickUp time.Duration
}

func read(entries iter.Seq2[history.Entry, error], since time.Time) (*past, error) {
	p := &past{classes: map[string]*class{}}
	for e, err := range entries {
		if err != nil {
			return nil, fmt.Errorf("read history: %w", err)
		}
		if e.Job != nil {
			p.addJob(e.Job, e.Worker, since)
		}
		if e.Worker != nil {
			p.class(e.Worker.Profile).addWorker(e.Worker)
		}
	}
	if !slices.ContainsFunc(p.jobs, func(j *job) bool { return j.measured }) {
		return nil, ErrNoJobs
	}
	p.complete()
	return p, nil
}

func (p *past) class(name string) *class {
	if p.classes[name] == nil {
		p.classes[name] = &class{}
	}
	return p.classes[name]
}

func (p *past) addJob(h *history.Job, w *history.Worker, since time.Time) {
	j := &job{profile: h.Profile, scope: h.Scope, arrived: cmp.Or(h.Started, h.Seen), recorded: start{at: h.Started, tier: h.Tier}}
	j.lowerBound = h.Wait.LowerBound
	if h.Wait.Total != nil {
		assigned := *h.Wait.Total
		if h.Wait.Queued != nil {
			assigned -= *h.Wait.Queued
		}
		j.arrived = h.Started.Add(-assigned)
		j.measured = !h.Seen.Before(since)
		if h.Tier == lifecycle.TierHot {
			j.recorded.pickUp = assigned
			p.pickUps = append(p.pickUps, assigned)
		}
	}
	// GitHub's clock may differ from ours, so only the span between two of its times is used.
	if j.queued = !h.QueuedAt.IsZero() && !h.AssignedAt.IsZero(); j.queued {
		j.arrived = j.arrived.Add(-max(0, h.AssignedAt.Sub(h.QueuedAt)))
	}

	end := h.Ended
	if w != nil && w.Cause != lifecycle.CauseAbandoned {
		end = timing.Latest(end, w.Exited) // the lease is held until then
	}
	switch c := p.class(h.Profile); {
	case h.State == history.JobLapsed:
		j.ending = unstarted
		j.withdrawn = h.Seen.Add(h.LapsedAt.Sub(h.AssignedAt))
	case h.Started.IsZero():
		j.ending, j.withdrawn = unstarted, h.Ended
	case !end.IsZero():
		j.length = max(0, end.Sub(h.Started))
		if !h.Ended.IsZero() && h.Ended.Before(end) {
			j.windUp = min(j.length, end.Sub(h.Ended)+newsLag)
		}
		c.lengths, c.finishes = append(c.lengths, j.length), append(c.finishes, end.Add(-j.windUp))
	case h.State == history.JobRunning:
		j.ending = running
	default:
		j.ending = unseen
	}

	if !h.Seen.Before(since) && (p.from.IsZero() || j.arrived.Before(p.from)) {
		p.from = j.arrived
	}
	p.until, p.jobs = timing.Latest(p.until, h.Seen, h.Started, end), append(p.jobs, j)
}

func (c *class) addWorker(w *history.Worker) {
	c.learn(w)
	c.macOS = c.macOS || w.Cost[profile.MacOSVMs] > 0
	// Nobody knows when an abandoned worker exited.
	if end := cmp.Or(w.JobStarted, w.Exited); !w.Launched.IsZero() && (!end.IsZero() || w.Cause != lifecycle.CauseAbandoned) {
		c.idle = append(c.idle, period{w.Launched, cmp.Or(end, w.Ended)})
	}
}

func (c *class) finishedNear(t time.Time) bool {
	i, _ := slices.BinarySearchFunc(c.finishes, t.Add(-handOver), time.Time.Compare)
	return i < len(c.finishes) && c.finishes[i].Sub(t) <= handOver
}

// complete puts things in order, and fills in the ends that history lacks.
func (p *past) complete() {
	for _, c := range p.classes {
		slices.Sort(c.lengths)
		slices.SortFunc(c.finishes, time.Time.Compare)
		c.complete()
	}
	slices.SortStableFunc(p.jobs, func(a, b *job) int { return a.arrived.Compare(b.arrived) })
	for i, j := range p.jobs {
		j.order = i
		if !j.queued && p.classes[j.profile].finishedNear(j.arrived) {
			// It was in the queue already. Were the replay's end a moment sooner, it would miss the place that it got.
			j.lead = 2 * handOver
		}
		var usual time.Duration
		if lengths := p.classes[j.profile].lengths; len(lengths) > 0 {
			usual = lengths[len(lengths)/2]
		}
		switch j.ending {
		case running:
			j.length = max(usual, p.until.Sub(j.recorded.at))
		case unseen:
			j.length = usual
		case unstarted:
			j.withdrawn = cmp.Or(j.withdrawn, earlier(p.until, j.arrived.Add(queueLife)))
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
