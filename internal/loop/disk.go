package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/plan"
)

// measureSpacing lets the many workers that end together share a measurement.
const measureSpacing = 5 * time.Second

// disk is what is known of the disk under a source's workers.
type disk struct {
	free      *int64 // nil if unknown
	room      plan.Disk
	measuring bool
	again     bool // something has changed since the measurement began
}

func (d disk) complaint(floor int64) string {
	return fmt.Sprintf("the backend's disk has %s free, and min_free_disk is %s: free some, such as old images",
		units.BytesSize(float64(*d.free)), units.BytesSize(float64(floor)))
}

// measure looks at a source's disk: at each listing, after workers have gone,
// and again and again while it is low. A nil source is ignored.
func (l *Loop) measure(s *source) {
	if s == nil {
		return
	}
	d := &s.disk
	meter, measurable := s.backend.(backend.DiskMeter)
	if d.again = d.measuring; !measurable || d.measuring {
		return
	}
	d.measuring = true
	l.effects.Go(func() {
		var free int64
		err := within(l.ctx, callTimeout, "measure disk", func(ctx context.Context) (err error) {
			free, err = meter.FreeDisk(ctx)
			return err
		})
		l.post(func() {
			before := d.room
			if d.free, d.room = nil, plan.Roomy; err == nil {
				d.free, d.room = &free, before.After(free, l.fleet.MinFreeDisk)
			}
			if d.room != before {
				l.diskChanged(s)
			}
			l.after(measureSpacing, func() {
				if d.measuring = false; d.again || d.room == plan.Low {
					l.measure(l.source(s.backend))
				}
			})
		})
	})
}

// diskChanged has the pools trim what is their own: stopped workers, and images that have been superseded.
func (l *Loop) diskChanged(s *source) {
	for _, p := range l.pools {
		if p.backend == s.backend && s.disk.room == plan.Low {
			p.images = nil
		}
	}
	l.touchAll()
}
