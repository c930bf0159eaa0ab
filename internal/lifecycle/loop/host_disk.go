package loop

import (
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

// hostDisk is the watch on a host's disk.
type hostDisk struct {
	watch        plan.DiskWatch
	timer        checkTimer
	killed       lastKill
	measuringAll bool
	// dropping is set while caches are dropped for a low disk, and for a while afterwards.
	dropping bool
	// readAt is when the latest reading began, and cost how long the last check took.
	readAt time.Time
	cost   time.Duration
}

func (l *Loop) watchDisk(h *host) {
	d := &h.disk
	d.watch.Reserve = plan.DiskReserve(l.fleet.MinFreeDisk)
	wait := d.watch.CheckInterval(quotas(h.jobs), d.cost) - l.now.Sub(d.readAt)
	l.checkWithin(&d.timer, max(wait, firstCheck), diskCheckDue{h})
}

type diskCheckDue struct{ host *host }

func (f diskCheckDue) apply(l *Loop) { l.checkDisk(f.host) }

// checkDisk reads the free space of a host, for as long as it has jobs.
func (l *Loop) checkDisk(h *host) {
	d := &h.disk
	d.watch.Reserve = plan.DiskReserve(l.fleet.MinFreeDisk)
	jobs := h.runningJobs()
	// A reading that began before the last killed job's files had gone would have a second job killed.
	settled := !d.killed.recent(l.now) || d.killed.worker.Gone()
	var meter backend.UsageMeter
	switch {
	case len(jobs) > 0 && d.watch.Reserve == 0 && len(quotas(jobs)) == 0:
		l.checkAfter(&d.timer, listEvery, diskCheckDue{h}) // a reload may set min_free_disk
		return
	case len(jobs) > 0:
		meter = jobs[0].meter
	case d.killed.worker != nil:
		meter, _ = backend.As[backend.UsageMeter](d.killed.worker.Backend)
	default:
		d.timer.stop()
		return
	}
	if settled {
		d.killed = lastKill{}
	}

	l.effects.Go(func() {
		reading := l.readDisk(meter.FreeDiskNow)
		l.post(hostDiskRead{h, reading, time.Since(reading.began), settled})
	})
}

type hostDiskRead struct {
	host    *host
	reading diskReading
	cost    time.Duration
	settled bool // no killed job was still freeing space when the reading began
}

// apply has jobs measured if the reading calls for it, and schedules the next check.
func (f hostDiskRead) apply(l *Loop) {
	h := f.host
	d := &h.disk
	l.takeHostDiskReading(h, f.reading)
	jobs := h.runningJobs()
	d.cost = f.cost
	rest := d.watch.CheckInterval(quotas(jobs), f.cost)
	if !f.settled {
		rest = min(rest, firstCheck) // so that workers start again as soon as there is room
	}
	if f.settled && d.killed.worker == nil {
		l.measureAllJobs(h, jobs)
	}
	for _, j := range jobs {
		l.checkQuota(h, j)
	}
	l.checkAfter(&d.timer, rest, diskCheckDue{h})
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
		d.watch.NoteFree(r.free, false, l.now)
	}
	for _, s := range l.backends {
		if s.disk.host == h {
			l.takeDiskReading(s, r)
		}
	}
}
