package github

import (
	"context"
	"errors"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	drainInterval = 3 * time.Second
	// staleJobLimit is twice the life of a real assignment.
	staleJobLimit = 2 * assignmentLife
)

// drained says whether a set can go. lastRun is when it last had a job running,
// or began to drain. GitHub can count a job that no longer exists for hours.
func drained(stats scaleset.Statistics, lastRun, now time.Time) bool {
	return stats.Running == 0 && (stats.Assigned == 0 || now.Sub(lastRun) >= staleJobLimit)
}

// drain deletes the set once its jobs have ended, since GitHub ignores a change
// of labels. It does not poll, so no job is added. stats may be nil.
func (w *watch) drain(ctx context.Context, session *scaleset.Session, stats *scaleset.Statistics) error {
	for {
		err := w.deleteIfDrained(ctx, stats)
		if err == nil {
			if !timing.Sleep(ctx, drainInterval) {
				return ctx.Err()
			}
			stats, err = session.Refresh(ctx)
			if err == nil {
				w.err = nil
				w.delays.Reset()
				continue
			}
		}
		if needsNewSession(err) || ctx.Err() != nil {
			return err
		}
		stats = nil
		w.retryAfter(ctx, err)
	}
}

// deleteIfDrained returns errReopen once the set is gone.
func (w *watch) deleteIfDrained(ctx context.Context, stats *scaleset.Statistics) error {
	if stats == nil {
		return nil
	}
	now := time.Now()
	if stats.Running > 0 || w.lastRun.IsZero() {
		w.lastRun = now
	}
	w.demand.read(*stats, now)
	w.report(nil)
	if !drained(*stats, w.lastRun, now) {
		return nil
	}
	switch err := w.scope.client.DeleteSet(ctx, w.setID); {
	case errors.Is(err, scaleset.ErrBusy):
		return nil
	case err != nil:
		return err
	}
	w.saved.Session = ""
	return errReopen
}
