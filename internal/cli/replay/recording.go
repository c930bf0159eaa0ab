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
	// handoverWindow is how close to another job's end an assignment must be, to count as having waited for that end.
	handoverWindow = 250 * time.Millisecond
)

// recording is what a replay needs of history.
type recording struct {
	period
	jobs     []*job // in order of arrival
	profiles map[string]*profileRecording
	// pickUps are how long GitHub took to start a job on a runner that was waiting.
	pickUps []time.Duration
}

// period is the time that is measured: from its first job to the last event of any job.
type period struct{ from, until time.Time }

// overlap is how much of a stretch lies in the period. A zero end means that it goes on.
func (p period) overlap(begin, end time.Time) time.Duration {
	if end.IsZero() || end.After(p.until) {
		end = p.until
	}
	return max(0, end.Sub(timing.Latest(begin, p.from)))
}

// profileRecording is what was recorded of one profile's workers.
type profileRecording struct {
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
	arrived        time.Time
	queueTimeKnown bool // arrived is when it was queued
	// lowerBound reports that it may have been queued for some time before it arrived.
	lowerBound bool
	// queuedEarly is how long before it arrived it is put in GitHub's queue.
	queuedEarly time.Duration
	// length lasts until its worker's exit, and exitDelay is the part of it after GitHub heard of its end.
	length, exitDelay time.Duration
	// withdrawn is when a job that never started went away. It has no length.
	withdrawn time.Time
	ending    ending
	// measured reports that its wait counts, in both columns.
	measured           bool
	recorded, replayed start

	dequeued bool // it has left the replay's GitHub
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

func readRecording(entries iter.Seq2[history.Entry, error], since time.Time) (*recording, error) {
	p := &recording{profiles: map[string]*profileRecording{}}
	for e, err := range entries {
		if err != nil {
			return nil, fmt.Errorf("read history: %w", err)
		}
		if e.Job != nil {
			p.addJob(e.Job, e.Worker, since)
		}
		if e.Worker != nil {
			p.profile(e.Worker.Profile).addWorker(e.Worker)
		}
	}
	if !slices.ContainsFunc(p.jobs, func(j *job) bool { return j.measured }) {
		return nil, ErrNoJobs
	}
	p.finish()
	return p, nil
}

func (p *recording) profile(name string) *profileRecording {
	if p.profiles[name] == nil {
		p.profiles[name] = &profileRecording{}
	}
	return p.profiles[name]
}

func (p *recording) addJob(h *history.Job, w *history.Worker, since time.Time) {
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
	j.queueTimeKnown = !h.QueuedAt.IsZero() && !h.AssignedAt.IsZero()
	if j.queueTimeKnown {
		j.arrived = j.arrived.Add(-max(0, h.AssignedAt.Sub(h.QueuedAt)))
	}

	end := h.Ended
	if w != nil && w.Cause != lifecycle.CauseAbandoned {
		end = timing.Latest(end, w.Exited) // the lease is held until then
	}
	c := p.profile(h.Profile)
	switch {
	case h.State == history.JobLapsed:
		j.ending = unstarted
		j.withdrawn = h.Seen.Add(h.LapsedAt.Sub(h.AssignedAt))
	case h.Started.IsZero():
		j.ending = unstarted
		j.withdrawn = h.Ended
	case !end.IsZero():
		j.length = max(0, end.Sub(h.Started))
		if !h.Ended.IsZero() && h.Ended.Before(end) {
			j.exitDelay = min(j.length, end.Sub(h.Ended)+reportDelay)
		}
		c.lengths = append(c.lengths, j.length)
		c.finishes = append(c.finishes, end.Add(-j.exitDelay))
	case h.State == history.JobRunning:
		j.ending = running
	default:
		j.ending = unseen
	}

	if !h.Seen.Before(since) && (p.from.IsZero() || j.arrived.Before(p.from)) {
		p.from = j.arrived
	}
	p.until = timing.Latest(p.until, h.Seen, h.Started, end)
	p.jobs = append(p.jobs, j)
}

func (c *profileRecording) addWorker(w *history.Worker) {
	c.addTimings(w)
	c.macOS = c.macOS || w.Cost[profile.MacOSVMs] > 0
	end := cmp.Or(w.JobStarted, w.Exited)
	endUnknown := end.IsZero() && w.Cause == lifecycle.CauseAbandoned // nobody saw it exit
	if !w.Launched.IsZero() && !endUnknown {
		c.idle = append(c.idle, period{w.Launched, cmp.Or(end, w.Ended)})
	}
}

func (c *profileRecording) finishedNear(t time.Time) bool {
	i, _ := slices.BinarySearchFunc(c.finishes, t.Add(-handoverWindow), time.Time.Compare)
	return i < len(c.finishes) && c.finishes[i].Sub(t) <= handoverWindow
}

// finish sorts the jobs and timings, and fills in the ends that history lacks.
func (p *recording) finish() {
	for _, c := range p.profiles {
		slices.Sort(c.lengths)
		slices.SortFunc(c.finishes, time.Time.Compare)
		c.finish()
	}
	slices.SortStableFunc(p.jobs, func(a, b *job) int { return a.arrived.Compare(b.arrived) })
	for i, j := range p.jobs {
		j.order = i
		if !j.queueTimeKnown && p.profiles[j.profile].finishedNear(j.arrived) {
			// It was in the queue already. Queue it a little early, so that it still gets that place if the replayed job ends sooner.
			j.queuedEarly = 2 * handoverWindow
		}
		var usual time.Duration
		if lengths := p.profiles[j.profile].lengths; len(lengths) > 0 {
			usual = lengths[len(lengths)/2]
		}
		switch j.ending {
		case running:
			j.length = max(usual, p.until.Sub(j.recorded.at))
		case unseen:
			j.length = usual
		case unstarted:
			j.withdrawn = cmp.Or(j.withdrawn, earlier(p.until, j.arrived.Add(queueTimeout)))
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
