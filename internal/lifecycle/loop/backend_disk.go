package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

// measureSpacing lets the many workers that end together share a measurement.
const measureSpacing = 5 * time.Second

// disk is what is known of the disk under a backend's workers.
type disk struct {
	free      *int64 // nil if unknown
	room      plan.Disk
	host      *host // nil until hostOf has been asked
	measuring bool
	again     bool // something has changed since the measurement began
}

func (d disk) lowSpaceMessage(floor int64) string {
	return fmt.Sprintf("the backend's disk has %s free, and min_free_disk is %s: free some space, for example by removing old images",
		units.BytesSize(float64(*d.free)), units.BytesSize(float64(floor)))
}

// A diskReading is one measurement of a disk's free space.
type diskReading struct {
	free  int64
	err   error
	began time.Time
}

// readDisk is not for the loop's goroutine.
func (l *Loop) readDisk(read func(context.Context) (int64, error)) diskReading {
	r := diskReading{began: time.Now()}
	r.free, r.err = getWithin(l.ctx, callTimeout, "measure disk", read)
	return r
}

// measureDisk reads a backend's free space: at each listing, after workers have gone,
// and again and again while it is low. A nil state is ignored.
func (l *Loop) measureDisk(s *backendState) {
	if s == nil {
		return
	}
	d := &s.disk
	d.again = d.measuring
	meter, measurable := backend.As[backend.DiskMeter](s.backend)
	if !measurable || d.measuring {
		return
	}
	d.measuring = true
	l.effects.Go(func() { l.post(backendDiskRead{s, l.readDisk(meter.FreeDisk)}) })
}

type backendDiskRead struct {
	state   *backendState
	reading diskReading
}

func (f backendDiskRead) apply(l *Loop) {
	l.takeDiskReading(f.state, f.reading)
	l.noteDiskAtRest(l.hostOf(f.state), f.reading)
	l.postAfter(measureSpacing, measureSpacingEnded{f.state})
}

type measureSpacingEnded struct{ state *backendState }

func (f measureSpacingEnded) apply(l *Loop) {
	d := &f.state.disk
	d.measuring = false
	if d.again || d.room == plan.Low {
		l.measureDisk(l.stateOf(f.state.backend))
	}
}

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
	h.disk.readAt = r.began
	h.disk.watch.NoteFree(r.free, !l.hasWorkers(), l.now)
}

// diskChanged has the pools trim what is their own: stopped workers, and images that have been superseded.
func (l *Loop) diskChanged(s *backendState) {
	for _, p := range s.pools {
		if p.backend == s.backend && s.disk.room == plan.Low {
			p.images = nil
		}
	}
	l.markAllDirty()
}
