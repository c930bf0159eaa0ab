package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

const (
	// measureTimeout allows for a job with millions of files.
	measureTimeout = 5 * time.Minute
	// parallelMeasurements is how many jobs are measured at once.
	parallelMeasurements = 4
)

// measureAllJobs measures all of a host's jobs if that is due, to find the one that is filling the disk. Unused caches go first.
func (l *Loop) measureAllJobs(h *host, jobs []*job) {
	d := &h.disk
	workers := make([]*plan.Worker, len(jobs))
	for i, j := range jobs {
		workers[i] = j.worker
	}
	if d.measuringAll || !d.watch.MeasurementDue(workers, l.now) {
		return
	}
	d.measuringAll = true
	d.watch.BeginMeasurement()
	runningOut := d.watch.RunningOut()
	drop := backend.DropRequest{Owner: l.owner, Free: d.watch.Enough()}

	l.effects.Go(func() {
		var dropping sync.WaitGroup
		if runningOut {
			dropping.Go(func() { l.dropCaches(h, workers[0].Backend, drop) })
		}
		written := l.measureJobs(jobs)
		dropping.Wait()
		reading := l.readDisk(jobs[0].meter.FreeDiskNow)
		l.post(allJobsMeasured{host: h, written: written, reading: reading, cachesDropped: runningOut})
	})
}

type allJobsMeasured struct {
	host          *host
	written       map[*plan.Worker]backend.DiskUse
	reading       diskReading
	cachesDropped bool
}

func (f allJobsMeasured) apply(l *Loop) {
	d := &f.host.disk
	d.measuringAll = false
	l.takeHostDiskReading(f.host, f.reading)
	verdict := d.watch.Measured(f.written, l.now)
	if verdict != nil && !f.cachesDropped {
		d.watch.ExpireMeasurement() // the caches go before any job does
		return
	}
	l.kill(f.host, verdict, &d.killed)
}

// measureJobs returns what each job that can be measured has written. It is not for the loop's goroutine.
func (l *Loop) measureJobs(jobs []*job) map[*plan.Worker]backend.DiskUse {
	var mu sync.Mutex
	written := map[*plan.Worker]backend.DiskUse{}
	var group errgroup.Group
	group.SetLimit(parallelMeasurements)
	for _, j := range jobs {
		group.Go(func() error {
			use, err := l.measureJob(j)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				written[j.worker] = use
			}
			return nil
		})
	}
	_ = group.Wait() // measureJob has reported any error
	return written
}

// measureJob is not for the loop's goroutine.
func (l *Loop) measureJob(j *job) (backend.DiskUse, error) {
	use, err := getWithin(l.ctx, measureTimeout, "measure disk use", func(ctx context.Context) (backend.DiskUse, error) {
		return j.meter.DiskUse(ctx, j.worker.Name)
	})
	if err != nil && !errors.Is(err, backend.ErrNotFound) && l.ctx.Err() == nil {
		l.post(jobNotMeasured{j, err})
	}
	return use, err
}

type jobNotMeasured struct {
	job *job
	err error
}

func (f jobNotMeasured) apply(l *Loop) {
	j := f.job
	if j.worker.RunsJob() && !j.warned {
		j.warned = true
		l.warn(fmt.Errorf("the disk use of %s cannot be measured or limited: %w", j.worker.Name, f.err))
	}
}

// quotas returns those of the jobs that have a disk limit. A reload can raise or remove it.
func quotas(jobs []*job) []*plan.Quota {
	var limited []*plan.Quota
	for _, j := range jobs {
		j.quota.Relax(j.pool.Spec.Resources.Disk)
		if j.quota.Limit > 0 {
			limited = append(limited, j.quota)
		}
	}
	return limited
}

// checkQuota measures a job if that is due, and ends it if it is over its limit.
func (l *Loop) checkQuota(h *host, j *job) {
	if j.quota.Limit == 0 || j.worker.Cause != "" || !j.quota.Due(&h.disk.watch, l.now) {
		return
	}
	j.quota.Begin(&h.disk.watch, l.now)
	l.effects.Go(func() {
		use, err := l.measureJob(j)
		l.postTo(j.pool, quotaMeasured{j, use, err})
	})
}

type quotaMeasured struct {
	job *job
	use backend.DiskUse
	err error
}

func (f quotaMeasured) applyTo(l *Loop, p *pool) {
	j := f.job
	j.quota.Relax(p.Spec.Resources.Disk)
	verdict := j.quota.Measured(j.worker, f.use.Written, f.err, l.now)
	if verdict != nil && j.worker.RunsJob() {
		p.End(*verdict, l.now)
	}
}
