package loop

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

// killWait is how long a job that has been ended may take to free what it had, before another may be ended.
const killWait = time.Minute

// A host is a machine whose disk and memory the workers of one or more backends
// share. It is watched only while jobs run on it.
type host struct {
	name string
	// jobs holds those that are running, and perhaps some that have just ended.
	jobs   []*job
	listed map[*plan.Worker]bool // the workers in jobs
	disk   hostDisk
	memory hostMemory
}

// A job is a worker that has one.
type job struct {
	pool   *pool
	worker *plan.Worker
	meter  backend.UsageMeter
	quota  *plan.Quota
	warned bool // that its disk cannot be measured
}

// hostOf returns the host of a backend. One that cannot name it has one to itself.
func (l *Loop) hostOf(s *backendState) *host {
	if s.disk.host != nil {
		return s.disk.host
	}
	h := &host{listed: map[*plan.Worker]bool{}}
	if meter, ok := backend.As[backend.UsageMeter](s.backend); ok {
		h.name = meter.Host()
	}
	for _, other := range l.backends {
		if known := other.disk.host; known != nil && h.name != "" && known.name == h.name {
			h = known
			break
		}
	}
	s.disk.host = h
	return h
}

// watchJobs has the hosts of a pool's jobs watched, until those have ended.
func (l *Loop) watchJobs(p *pool) {
	for _, w := range p.Workers {
		meter, metered := backend.As[backend.UsageMeter](w.Backend)
		if !metered || !w.RunsJob() {
			continue
		}
		s := l.stateOf(w.Backend)
		if s == nil {
			continue
		}
		h := l.hostOf(s)
		if h.listed[w] {
			continue
		}
		h.listed[w] = true
		quota := plan.NewQuota(p.Spec.Resources.Disk, &h.disk.watch, l.now)
		h.jobs = append(h.jobs, &job{pool: p, worker: w, meter: meter, quota: quota})
		l.watchDisk(h)
		l.watchMemory(h)
	}
}

// running returns a new list of the host's jobs.
func (h *host) running() []*job {
	maps.DeleteFunc(h.listed, func(w *plan.Worker, _ bool) bool { return !w.RunsJob() })
	h.jobs = slices.DeleteFunc(h.jobs, func(j *job) bool { return !h.listed[j.worker] })
	return slices.Clone(h.jobs)
}

// kill ends the job that a verdict names, and reports whether that was still running. A runner
// that was asked to stop would leave its step running for seconds, which the neighbours do not have.
func (l *Loop) kill(h *host, v *plan.Verdict) bool {
	jobs := h.running()
	i := slices.IndexFunc(jobs, func(j *job) bool { return v != nil && j.worker == v.Worker })
	if i < 0 {
		return false
	}
	p, name := jobs[i].pool, v.Worker.Name
	p.End(*v, l.now)
	l.markDirty(p)
	if stopper, ok := backend.As[backend.Stopper](v.Worker.Backend); ok {
		l.call(l.ctx, p, callTimeout, "kill "+name,
			func(ctx context.Context) error { return stopper.Stop(ctx, name, 0) },
			func(err error) {
				if !errors.Is(err, backend.ErrNotFound) {
					l.warn(err) // it is destroyed all the same
				}
			})
	}
	return true
}

// A lastKill is the last job that was ended for a host's sake.
type lastKill struct {
	worker *plan.Worker
	at     time.Time
}

func (e lastKill) recent(now time.Time) bool { return e.worker != nil && now.Sub(e.at) < killWait }

// A checkTimer holds one chain of looks at a host.
type checkTimer struct {
	active bool
	due    time.Time // zero while a look is in flight
	turn   int
}

// checkWithin has look called after at most a time, unless a look is in flight. Each look ends by calling checkAfter or stop.
func (l *Loop) checkWithin(t *checkTimer, wait time.Duration, look func()) {
	if !t.active || t.due.After(l.now.Add(wait)) {
		l.checkAfter(t, wait, look)
	}
}

func (l *Loop) checkAfter(t *checkTimer, wait time.Duration, look func()) {
	t.active = true
	t.due = l.now.Add(wait)
	t.turn++
	turn := t.turn
	l.after(wait, func() {
		if t.turn == turn {
			t.due = time.Time{}
			look()
		}
	})
}

func (t *checkTimer) stop() { t.active = false }
