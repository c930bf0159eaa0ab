package forward

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"
)

const (
	// maxSplits bounds the search of a batch for the lines that are refused. One such line takes ten.
	maxSplits = 100
	// suspectAfter is how long a batch is tried before a 403 or a 500 may be blamed on what it holds.
	suspectAfter = 10 * time.Minute
	// warningSpacing keeps a warning that comes with every batch from filling the log.
	warningSpacing = time.Hour
)

// A delivery is the sending of one batch, in as many parts as it takes.
type delivery struct {
	*Forwarder
	began  time.Time
	splits int
}

// refused reports whether an error may be the fault of what was sent, after trying for so long.
// Firewalls answer 403, and parsers 500, to lines that they dislike.
func refused(err error, tried time.Duration) bool {
	e, ok := errors.AsType[*statusError](err)
	if !ok {
		return false
	}
	mayBeContent := e.code == http.StatusForbidden || e.code == http.StatusInternalServerError
	return e.blamesContent() || (mayBeContent && tried >= suspectAfter)
}

// deliver returns true once each record has been taken or marked as a gap, and false if ctx ends first.
func (d *delivery) deliver(ctx context.Context, part []record) bool {
	for marked := false; ; {
		err := d.send(ctx, part)
		if refused(err, time.Since(d.began)) {
			if len(part) > 1 && d.splits < maxSplits {
				d.splits++
				return d.deliver(ctx, part[:len(part)/2]) && d.deliver(ctx, part[len(part)/2:])
			}
			if marked {
				d.log.Warn("lines not forwarded", "lines", len(part), "worker", part[0].worker, "error", err)
				return true
			}
			if err = d.mark(ctx, part); err == nil {
				marked = true
				continue // the destination may have come back just now
			}
		}
		if err == nil {
			return true
		}
		if !d.pause(ctx, err) {
			return false
		}
	}
}

// mark sends gaps in the place of records that are refused. A destination that
// refuses those too is down or set up wrongly, and nothing is skipped.
func (d *delivery) mark(ctx context.Context, part []record) error {
	_, err := d.destination.export(ctx, gapsFor(part, time.Now()))
	if e, ok := errors.AsType[*statusError](err); ok {
		e.body = nil // it is not about the lines, so it may quote a credential
	}
	return err
}

func (d *delivery) send(ctx context.Context, part []record) error {
	partial, err := d.destination.export(ctx, part)
	switch {
	case partial.rejected > 0:
		// OTLP does not say which they were, and forbids sending them again.
		_, err := d.destination.export(ctx, []record{gap("", "", partial.rejected, "the destination dropped them from a batch that it took", time.Now())})
		d.log.Warn("the log destination dropped lines", "lines", partial.rejected, "marked", err == nil, "detail", cmp.Or(partial.message, "it gave no reason"))
	case partial.message != "" && time.Since(d.warned) >= warningSpacing:
		d.warned = time.Now()
		d.log.Warn("the log destination accepted the lines, with a warning", "detail", partial.message)
	}
	return err
}
