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

// killWait is how long a job that has been killed may take to free what it had, before another may be killed.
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
	kept   keptFiles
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
	h := &host{name: s.hostName, listed: map[*plan.Worker]bool{}}
	if h.name != "" {
		i := slices.IndexFunc(l.backends, func(other *backendState) bool { return other.hostName == h.name && other.disk.host != nil })
		if i >= 0 {
			h = l.backends[i].disk.host
		}
	}
	s.disk.host = h
	return h
}

// watchJobs has the hosts of a pool's jobs watched, until those have ended.
func (l *Loop) watchJobs(p *pool) {
	for _, w := range p.Workers {
		if !w.RunsJob() {
			continue
		}
		meter, metered := backend.As[backend.UsageMeter](w.Backend)
		s := l.stateOf(w.Backend)
		if !metered || s == nil {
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

// runningJobs drops the host's jobs that have ended, and returns a new list of the rest.
func (h *host) runningJobs() []*job {
	maps.DeleteFunc(h.listed, func(w *plan.Worker, _ bool) bool { return !w.RunsJob() })
	h.jobs = slices.DeleteFunc(h.jobs, func(j *job) bool { return !h.listed[j.worker] })
	return slices.Clone(h.jobs)
}

// A lastKill is the last job that was killed to protect a host.
type lastKill struct {
	worker *plan.Worker
	at     time.Time
}

func (k lastKill) recent(now time.Time) bool { return k.worker != nil && now.Sub(k.at) < killWait }

// kill ends the job that a verdict names, if there is one and it still runs, and notes that in last. A runner
// that was asked to stop would leave its step running for seconds, which the other jobs cannot spare.
func (l *Loop) kill(h *host, v *plan.Verdict, last *lastKill) {
	jobs := h.runningJobs()
	i := slices.IndexFunc(jobs, func(j *job) bool { return v != nil && j.worker == v.Worker })
	if i < 0 {
		return
	}
	p := jobs[i].pool
	p.End(*v, l.now)
	l.markDirty(p)
	*last = lastKill{v.Worker, l.now}

	stopper, ok := backend.As[backend.Stopper](v.Worker.Backend)
	if !ok {
		return
	}
	name := v.Worker.Name
	l.effects.Go(func() {
		err := callWithin(l.ctx, callTimeout, "kill "+name, func(ctx context.Context) error {
			return stopper.Stop(ctx, name, 0)
		})
		l.postTo(p, workerKilled{err})
	})
}

type workerKilled struct{ err error }

func (f workerKilled) applyTo(l *Loop, _ *pool) {
	if !errors.Is(f.err, backend.ErrNotFound) {
		l.warn(f.err) // it is destroyed all the same
	}
}
