package replay

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"
	"unique"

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
	origins  map[origin]*origin // so that jobs share them
	// pickUps are how long GitHub took to start a job on a runner that was waiting.
	pickUps []time.Duration
}

// period is the time that is measured: from its first job to the last event of any job.
type period struct{ from, until time.Time }

// A stretch is some time that may lie in the period. A zero end means that it goes on.
type stretch struct{ begin, end instant }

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
	finishes []instant       // when GitHub heard of those ends
	idle     []stretch
	// macOS reports that its workers were macOS guests.
	macOS bool
}

// An origin is the pool at which a job was recorded.
type origin struct{ profile, scope string }

// A job is kept small, with its fields of one byte together.
type job struct {
	*origin
	order int
	// arrived is when it was queued, or else assigned, by this host's clock.
	arrived instant
	// length lasts until its worker's exit, and exitDelay is the part of it after GitHub heard of its end.
	length, exitDelay time.Duration
	// withdrawn is when a job that never started went away. It has no length.
	withdrawn instant
	// pickUp is from assignment to start. It is recorded only for the hot tier.
	pickUp             time.Duration
	recorded, replayed start

	ending         ending
	queueTimeKnown bool // arrived is when it was queued
	// lowerBound reports that it may have been queued for some time before it arrived.
	lowerBound bool
	// queuedEarly reports that it is put in GitHub's queue a little before it arrived.
	queuedEarly bool
	// measured reports that its wait counts, in both columns.
	measured bool
	dequeued bool // it has left the replay's GitHub
}

// queued is when the job is put in GitHub's queue.
func (j *job) queued() time.Time {
	if j.queuedEarly {
		return j.arrived.add(-2 * handoverWindow).time()
	}
	return j.arrived.time()
}

// ending is what history knows of a job's end.
type ending uint8

const (
	ended ending = iota
	running
	unseen
	unstarted
)

// A start is how a job got its worker. The zero value means that it got none.
type start struct {
	at   instant
	tier unique.Handle[lifecycle.Tier]
}

func startAt(t time.Time, tier lifecycle.Tier) start { return start{instantOf(t), unique.Make(tier)} }

func readRecording(entries iter.Seq2[history.Entry, error], since time.Time) (*recording, error) {
	p := &recording{profiles: map[string]*profileRecording{}, origins: map[origin]*origin{}}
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

func (p *recording) origin(o origin) *origin {
	if p.origins[o] == nil {
		p.origins[o] = new(o)
	}
	return p.origins[o]
}

func (p *recording) addJob(h *history.Job, w *history.Worker, since time.Time) {
	j := &job{origin: p.origin(origin{h.Profile, h.Scope}), recorded: startAt(h.Started, h.Tier)}
	arrived := cmp.Or(h.Started, h.Seen)
	j.lowerBound = h.Wait.LowerBound
	if h.Wait.Total != nil {
		assigned := *h.Wait.Total
		if h.Wait.Queued != nil {
			assigned -= *h.Wait.Queued
		}
		arrived = h.Started.Add(-assigned)
		j.measured = !h.Seen.Before(since)
		if h.Tier == lifecycle.TierHot {
			j.pickUp = assigned
			p.pickUps = append(p.pickUps, assigned)
		}
	}
	// GitHub's clock may differ from ours, so only the span between two of its times is used.
	j.queueTimeKnown = !h.QueuedAt.IsZero() && !h.AssignedAt.IsZero()
	if j.queueTimeKnown {
		arrived = arrived.Add(-max(0, h.AssignedAt.Sub(h.QueuedAt)))
	}
	j.arrived = instantOf(arrived)

	end := h.Ended
	if w != nil && w.Cause != lifecycle.CauseAbandoned {
		end = timing.Latest(end, w.Exited) // the lease is held until then
	}
	c := p.profile(h.Profile)
	switch {
	case h.State == history.JobLapsed:
		j.ending = unstarted
		j.withdrawn = instantOf(h.Seen.Add(h.LapsedAt.Sub(h.AssignedAt)))
	case h.Started.IsZero():
		j.ending = unstarted
		j.withdrawn = instantOf(h.Ended)
	case !end.IsZero():
		j.length = max(0, end.Sub(h.Started))
		if !h.Ended.IsZero() && h.Ended.Before(end) {
			j.exitDelay = min(j.length, end.Sub(h.Ended)+reportDelay)
		}
		c.lengths = append(c.lengths, j.length)
		c.finishes = append(c.finishes, instantOf(end.Add(-j.exitDelay)))
	case h.State == history.JobRunning:
		j.ending = running
	default:
		j.ending = unseen
	}

	if !h.Seen.Before(since) && (p.from.IsZero() || arrived.Before(p.from)) {
		p.from = arrived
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
		c.idle = append(c.idle, stretch{instantOf(w.Launched), instantOf(cmp.Or(end, w.Ended))})
	}
}

func (c *profileRecording) finishedNear(t instant) bool {
	i, _ := slices.BinarySearch(c.finishes, t.add(-handoverWindow))
	return i < len(c.finishes) && c.finishes[i].sub(t) <= handoverWindow
}

// finish sorts the jobs and timings, and fills in the ends that history lacks.
func (p *recording) finish() {
	for _, c := range p.profiles {
		slices.Sort(c.lengths)
		slices.Sort(c.finishes)
		c.finish()
	}
	slices.SortStableFunc(p.jobs, func(a, b *job) int { return cmp.Compare(a.arrived, b.arrived) })
	for i, j := range p.jobs {
		j.order = i
		if !j.queueTimeKnown && p.profiles[j.profile].finishedNear(j.arrived) {
			// It was in the queue already. Queue it a little early, so that it still gets that place if the replayed job ends sooner.
			j.queuedEarly = true
		}
		var usual time.Duration
		if lengths := p.profiles[j.profile].lengths; len(lengths) > 0 {
			usual = lengths[len(lengths)/2]
		}
		switch j.ending {
		case running:
			j.length = max(usual, p.until.Sub(j.recorded.at.time()))
		case unseen:
			j.length = usual
		case unstarted:
			j.withdrawn = cmp.Or(j.withdrawn, min(instantOf(p.until), j.arrived.add(queueTimeout)))
		}
	}
}
