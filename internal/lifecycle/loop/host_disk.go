package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// firstCheck keeps the looks at a host out of the way of a job's start.
	firstCheck = time.Second
	// measureTimeout allows for a job with millions of files.
	measureTimeout = 5 * time.Minute
	// parallelMeasurements is how many jobs are measured at once.
	parallelMeasurements = 4
)

// hostDisk is the watch on a host's disk.
type hostDisk struct {
	watch        plan.DiskWatch
	timer        checkTimer
	ended        lastKill
	measuringAll bool
	// dropping is set while caches are dropped for a low disk, and for a while afterwards.
	dropping bool
	// readAt is when the latest reading began, and cost how long the last look took.
	readAt time.Time
	cost   time.Duration
}

// A diskReading is one measurement of a disk's free space.
type diskReading struct {
	free  int64
	err   error
	began time.Time
}

func (l *Loop) readDisk(read func(context.Context) (int64, error)) diskReading {
	r := diskReading{began: time.Now()}
	r.err = callWithin(l.ctx, callTimeout, "measure disk", func(ctx context.Context) (err error) {
		r.free, err = read(ctx)
		return err
	})
	return r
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

func (l *Loop) watchDisk(h *host) {
	d := &h.disk
	d.watch.Reserve = plan.DiskReserve(l.fleet.MinFreeDisk)
	wait := d.watch.Rest(quotas(h.jobs), d.cost) - l.now.Sub(d.readAt)
	l.checkWithin(&d.timer, max(wait, firstCheck), func() { l.checkDisk(h) })
}

// checkDisk reads the free space, and has jobs measured if that calls for it.
func (l *Loop) checkDisk(h *host) {
	d := &h.disk
	d.watch.Reserve = plan.DiskReserve(l.fleet.MinFreeDisk)
	again := func() { l.checkDisk(h) }
	jobs := h.running()
	// A reading that began before the last one's files had gone would condemn a second job.
	settled := !d.ended.recent(l.now) || d.ended.worker.Gone()
	var meter backend.UsageMeter
	switch {
	case len(jobs) > 0 && d.watch.Reserve == 0 && len(quotas(jobs)) == 0:
		l.checkAfter(&d.timer, listEvery, again) // a reload may set min_free_disk
		return
	case len(jobs) > 0:
		meter = jobs[0].meter
	case d.ended.worker != nil:
		meter, _ = backend.As[backend.UsageMeter](d.ended.worker.Backend)
	default:
		d.timer.stop()
		return
	}
	if settled {
		d.ended = lastKill{}
	}

	l.effects.Go(func() {
		reading := l.readDisk(meter.FreeDiskNow)
		cost := time.Since(reading.began)
		l.post(func() {
			l.takeHostDiskReading(h, reading)
			jobs := h.running()
			d.cost = cost
			rest := d.watch.Rest(quotas(jobs), cost)
			if !settled {
				rest = min(rest, firstCheck) // so that workers start again as soon as there is room
			}
			if settled && d.ended.worker == nil {
				l.measureAllJobs(h, jobs)
			}
			for _, j := range jobs {
				l.checkQuota(h, j)
			}
			l.checkAfter(&d.timer, rest, again)
		})
	})
}

// takeHostDiskReading passes a reading on to every backend of a host, unless a later one has come first.
func (l *Loop) takeHostDiskReading(h *host, r diskReading) {
	d := &h.disk
	if r.began.Before(d.readAt) {
		return
	}
	d.readAt = r.began
	if r.err != nil {
		d.watch.Unknown()
	} else {
		d.watch.Saw(r.free, false, l.now)
	}
	for _, s := range l.backends {
		if s.disk.host == h {
			l.takeDiskReading(s, r)
		}
	}
}

// measureAllJobs measures all of a host's jobs if that is due, and kills the one that is filling the disk. Unused caches go first.
func (l *Loop) measureAllJobs(h *host, jobs []*job) {
	d := &h.disk
	workers := make([]*plan.Worker, len(jobs))
	for i, j := range jobs {
		workers[i] = j.worker
	}
	if d.measuringAll || !d.watch.SurveyDue(workers, l.now) {
		return
	}
	d.measuringAll = true
	d.watch.BeginSurvey()
	short := d.watch.RunningOut()
	drop := backend.DropRequest{Owner: l.owner, Free: d.watch.Enough()}

	l.effects.Go(func() {
		var dropping sync.WaitGroup
		if short {
			dropping.Go(func() { l.dropCaches(h, workers[0].Backend, drop) })
		}
		written := l.measureJobs(jobs)
		dropping.Wait()
		reading := l.readDisk(jobs[0].meter.FreeDiskNow)
		l.post(func() {
			d.measuringAll = false
			l.takeHostDiskReading(h, reading)
			verdict := d.watch.Surveyed(written, l.now)
			if verdict != nil && !short {
				d.watch.Resurvey() // the caches have yet to go
			} else if l.kill(h, verdict) {
				d.ended = lastKill{verdict.Worker, l.now}
			}
		})
	})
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
func (l *Loop) measureJob(j *job) (use backend.DiskUse, err error) {
	err = callWithin(l.ctx, measureTimeout, "measure disk use", func(ctx context.Context) (err error) {
		use, err = j.meter.DiskUse(ctx, j.worker.Name)
		return err
	})
	if err != nil && !errors.Is(err, backend.ErrNotFound) && l.ctx.Err() == nil {
		l.post(func() {
			if j.worker.RunsJob() && !j.warned {
				j.warned = true
				l.warn(fmt.Errorf("nothing limits what %s writes: %w", j.worker.Name, err))
			}
		})
	}
	return use, err
}

// checkQuota measures a job if that is due, and ends it if it is over its limit.
func (l *Loop) checkQuota(h *host, j *job) {
	if j.quota.Limit == 0 || j.worker.Cause != "" || !j.quota.Due(&h.disk.watch, l.now) {
		return
	}
	j.quota.Begin(&h.disk.watch, l.now)
	l.effects.Go(func() {
		use, err := l.measureJob(j)
		l.tell(j.pool, func() {
			j.quota.Relax(j.pool.Spec.Resources.Disk)
			verdict := j.quota.Measured(j.worker, use.Written, err, l.now)
			if verdict != nil && j.worker.RunsJob() {
				j.pool.End(*verdict, l.now)
			}
		})
	})
}

// dropCaches is not for the loop's goroutine.
func (l *Loop) dropCaches(h *host, b backend.Backend, req backend.DropRequest) {
	dropper, ok := backend.As[backend.CacheDropper](b)
	if !ok {
		return
	}
	var freed int64
	err := callWithin(l.ctx, pruneTimeout, "remove unused caches", func(ctx context.Context) (err error) {
		freed, err = dropper.DropCaches(ctx, req)
		return err
	})
	l.post(func() {
		l.warn(err)
		h.disk.watch.Freed(freed)
		if freed > 0 {
			l.emit(nil, lifecycle.Event{Kind: lifecycle.Notice, Message: "removed " + units.BytesSize(float64(freed)) + " of unused caches, as the disk is low"})
		}
	})
}
