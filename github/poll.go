package github

import (
	"context"
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

const cutInterval = time.Second

// errCut ends a poll so that the next can carry a new capacity.
var errCut = errors.New("the poll was cut short")

// cutTime says whether, and from when, an open poll is to be cut short. GitHub
// goes by the capacity that the poll carried until it ends, which matters only
// if jobs are held back at the old limit or are about to pass the new one.
func cutTime(carried, capacity, assigned int, lastCut time.Time) (at time.Time, cut bool) {
	heldBack := capacity > carried && assigned >= carried
	nearlyFull := capacity < carried && capacity <= assigned+1
	return lastCut.Add(cutInterval), heldBack || nearlyFull
}

// poll waits for a message, which is nil if none comes. Meanwhile it reports
// what Register and acquire have met.
func (r *receiver) poll(ctx context.Context) (*scaleset.Message, error) {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	var (
		message *scaleset.Message
		err     error
		carried int
		done    = make(chan struct{})
	)
	// A poll that stays open well past the time that the last took to fail is being held as it should.
	var recovered <-chan time.Time
	if r.err != nil {
		recovered = time.After(2*r.failedIn + 2*time.Second)
	}
	for {
		capacity := int(r.capacity.Load())
		if carried == 0 && capacity > 0 {
			carried = capacity
			go func() {
				defer close(done)
				message, err = r.session.Poll(ctx, r.cursor, capacity)
			}()
		}
		if r.current.Load() != r.setID {
			interrupt(errReopen)
		}
		var due <-chan time.Time
		if at, cut := cutTime(carried, capacity, r.last.Assigned, r.cutAt); cut {
			due = time.After(time.Until(at))
		}
		select {
		case <-r.capacityChanged:
			continue
		case <-r.changed:
			r.report(nil)
			continue
		case <-recovered:
			r.err = nil
			r.report(nil)
			continue
		case <-due:
			r.cutAt = time.Now()
			interrupt(errCut)
		case <-ctx.Done():
		case <-done:
		}
		if carried > 0 {
			<-done
		}
		if message == nil && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return message, err
	}
}
