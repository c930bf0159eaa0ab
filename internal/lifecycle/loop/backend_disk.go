package loop

import (
	"fmt"
	"slices"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

// measureSpacing lets the many workers that end together share a measurement.
const measureSpacing = 5 * time.Second

// dropSpacing is how often caches are looked for while a disk stays low.
const dropSpacing = 30 * time.Second

// disk is what is known of the disk under a backend's workers.
type disk struct {
	free      *int64 // nil if unknown
	room      plan.Disk
	host      *host // nil until hostOf has been asked
	measuring bool
	again     bool // something has changed since the measurement began
}

func (d disk) lowSpaceMessage(floor int64) string {
	return fmt.Sprintf("the backend's disk has %s free, and min_free_disk is %s: free some, such as old images",
		units.BytesSize(float64(*d.free)), units.BytesSize(float64(floor)))
}

// measureDisk looks at a backend's disk: at each listing, after workers have gone,
// and again and again while it is low. A nil backend is ignored.
func (l *Loop) measureDisk(s *backendState) {
	if s == nil {
		return
	}
	d := &s.disk
	meter, measurable := backend.As[backend.DiskMeter](s.backend)
	if d.again = d.measuring; !measurable || d.measuring {
		return
	}
	d.measuring = true
	l.effects.Go(func() {
		reading := l.readDisk(meter.FreeDisk)
		l.post(func() {
			l.takeDiskReading(s, reading)
			l.noteDiskAtRest(l.hostOf(s), reading)
			l.after(measureSpacing, func() {
				if d.measuring = false; d.again || d.room == plan.Low {
					l.measureDisk(l.stateOf(s.backend))
				}
			})
		})
	})
}

// takeDiskReading takes in a reading of a backend's disk.
func (l *Loop) takeDiskReading(s *backendState, r diskReading) {
	d := &s.disk
	before := d.room
	d.free = nil
	d.room = plan.Roomy
	if r.err == nil {
		d.free = &r.free
		d.room = before.After(r.free, l.fleet.MinFreeDisk)
	}
	if d.room != before {
		l.diskChanged(s)
	}
	if d.room == plan.Low {
		l.freeDiskSpace(s)
	}
}

// noteDiskAtRest gives the watch of a host that has no jobs a level to start from.
func (l *Loop) noteDiskAtRest(h *host, r diskReading) {
	if r.err != nil || h.disk.timer.active {
		return
	}
	hasWorkers := slices.ContainsFunc(l.pools, func(p *pool) bool { return len(p.Workers) > 0 })
	h.disk.readAt = r.began
	h.disk.watch.Saw(r.free, !hasWorkers, l.now)
}

// freeDiskSpace removes unused caches until a backend's disk is above the floor.
func (l *Loop) freeDiskSpace(s *backendState) {
	h := l.hostOf(s)
	if _, drops := backend.As[backend.CacheDropper](s.backend); !drops || h.disk.dropping {
		return
	}
	h.disk.dropping = true
	req := backend.DropRequest{Owner: l.owner, Free: l.fleet.MinFreeDisk}
	l.effects.Go(func() {
		l.dropCaches(h, s.backend, req)
		l.post(func() {
			l.measureDisk(l.stateOf(s.backend))
			l.after(dropSpacing, func() { h.disk.dropping = false })
		})
	})
}

// diskChanged has the pools trim what is their own: stopped workers, and images that have been superseded.
func (l *Loop) diskChanged(s *backendState) {
	for _, p := range l.pools {
		if p.backend == s.backend && s.disk.room == plan.Low {
			p.images = nil
		}
	}
	l.markAllDirty()
}
