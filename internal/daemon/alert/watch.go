package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// calm is how long a fault must be gone to be resolved, so that one which flaps is told once.
	calm = time.Minute
	// digestEvery is the least time between two notices of a profile's failed jobs, or of its lost workers.
	digestEvery = 10 * time.Minute
	// examples is how many of them a notice names.
	examples = 5
	// remembered is how many failed jobs are known again when GitHub repeats itself.
	remembered = 4096
)

// A subject identifies an alert. Its profile is empty if it is about the whole manager.
type subject struct {
	kind    Kind
	profile string
}

// A view is the manager at one moment. What is nil is unknown, and neither raises nor resolves anything.
type view struct {
	now    time.Time
	status *lifecycle.Status
	lag    *time.Duration
	// last is set as the manager stops, when nothing can wait for a later digest.
	last bool
}

// A watch decides what to send. It does no I/O and reads no clock: the same
// events and views give the same notices.
type watch struct {
	on []Kind
	// patience is how long a fault of each kind must last to be told.
	patience map[Kind]time.Duration

	faults  map[subject]*fault
	streaks map[subject]*streak
	// refused has the spec hash, by profile, whose runner GitHub last refused as outdated.
	refused map[string]string
	failed  *lru.Cache[[2]string, struct{}]
}

// A fault is a state that lasts, such as a low disk.
type fault struct {
	since, lastSeen time.Time
	told            bool
}

// A streak is a run of incidents, such as failed jobs.
type streak struct {
	since, told time.Time
	untold      int
	examples    []string
	// failures are the jobs that the examples describe, in a streak of failed jobs.
	failures []failure
}

func newWatch(on []Kind, withheldAfter time.Duration) *watch {
	failed, _ := lru.New[[2]string, struct{}](remembered) // fails only for a size below 1
	return &watch{
		on: on, failed: failed,
		patience: map[Kind]time.Duration{ProfileFailing: 5 * time.Minute, RunnerOutdated: 5 * time.Minute, JobsWithheld: withheldAfter},
		faults:   map[subject]*fault{}, streaks: map[subject]*streak{}, refused: map[string]string{},
	}
}

// hear notes an event.
func (w *watch) hear(e lifecycle.Event) {
	switch {
	case e.Kind == lifecycle.JobCompleted && e.Job.Result == "failed":
		if repeated, _ := w.failed.ContainsOrAdd([2]string{e.Scope, e.Job.ID}, struct{}{}); !repeated {
			s := w.tally(subject{JobFailed, e.Profile}, e.Time, describeJob(e.Job))
			if len(s.failures) < examples {
				s.failures = append(s.failures, failure{e.Job, e.Time})
			}
		}
	case e.Kind == lifecycle.WorkerEnded && e.Worker.Cause == lifecycle.CauseOutdated:
		w.refused[e.Profile] = e.Worker.SpecHash
	case e.Kind == lifecycle.WorkerEnded && isLost(e.Worker):
		w.tally(subject{WorkerLost, e.Profile}, e.Time, describeWorker(e.Worker))
	}
}

func (w *watch) tally(about subject, at time.Time, example string) *streak {
	s := w.streaks[about]
	if s == nil {
		s = &streak{since: at}
		w.streaks[about] = s
	}
	if s.untold++; len(s.examples) < examples {
		s.examples = append(s.examples, example)
	}
	return s
}

// decide returns the notices that are due, and takes them as sent.
func (w *watch) decide(v view) []notice {
	due := slices.Concat(w.decideFaults(v), w.decideStreaks(v))
	due = slices.DeleteFunc(due, func(n notice) bool { return !slices.Contains(w.on, n.kind) })
	slices.SortFunc(due, func(a, b notice) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.profile, b.profile)) })
	return due
}

func (w *watch) decideFaults(v view) (due []notice) {
	present := symptoms(v, w.refused)
	for about, details := range present {
		f := cmp.Or(w.faults[about], &fault{since: v.now})
		w.faults[about], f.lastSeen = f, v.now
		if began := v.began(about); !f.told && began.Before(f.since) {
			f.since = began
		}
		if !f.told && v.now.Sub(f.since) >= w.patience[about.kind] {
			f.told = true
			due = append(due, notice{subject: about, since: f.since, at: v.now, details: details, onlyFull: v.onlyFull(about)})
		}
	}
	maps.DeleteFunc(w.faults, func(about subject, f *fault) bool {
		if present[about] != nil || v.hides(about) || f.told && v.now.Sub(f.lastSeen) < calm {
			return false
		}
		if f.told {
			due = append(due, notice{subject: about, resolved: true, since: f.since, at: v.now})
		}
		return true
	})
	return due
}

func (w *watch) decideStreaks(v view) (due []notice) {
	for about, s := range w.streaks {
		ripe := s.told.IsZero() || v.now.Sub(s.told) >= digestEvery
		switch {
		case s.untold > 0 && (ripe || v.last):
			if more := s.untold - len(s.examples); more > 0 {
				s.examples = append(s.examples, fmt.Sprintf("and %d more", more))
			}
			due = append(due, notice{subject: about, since: s.since, at: v.now, count: s.untold, details: s.examples, failures: s.failures})
			*s = streak{since: s.since, told: v.now}
		case ripe:
			due = append(due, notice{subject: about, resolved: true, since: s.since, at: v.now})
			delete(w.streaks, about)
		}
	}
	return due
}
