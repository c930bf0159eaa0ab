package loop

import (
	"cmp"
	"context"
	"iter"

	"github.com/pitcrew/pitcrew/backend"
)

// relayLength is how many lines a recorder may fall behind before it needs a stream of its own.
const relayLength = 256

// A relay passes a follower's lines on to a recorder, so that the backend is
// read once for both. It never holds the follower up: when it is full, it closes.
type relay struct {
	lines  chan backend.Line
	closed bool
	// complete reports, once lines is closed, that it carried the output to its end.
	complete bool
}

func newRelay() *relay { return &relay{lines: make(chan backend.Line, relayLength)} }

// send offers a line. A nil relay takes none.
func (r *relay) send(line backend.Line) {
	if r == nil || r.closed {
		return
	}
	select {
	case r.lines <- line:
	default:
		r.close(false)
	}
}

func (r *relay) close(complete bool) {
	if r == nil || r.closed {
		return
	}
	r.closed = true
	r.complete = complete
	close(r.lines)
}

// recorderLines yields the output after a cursor: from the relay as far as that goes, and then from the backend.
func (f *follower) recorderLines(ctx context.Context, cursor string) iter.Seq[backend.Line] {
	if f.relay == nil || cursor != "" {
		return f.lines(ctx, cursor)
	}
	return func(yield func(backend.Line) bool) {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case line, open := <-f.relay.lines:
				if !open {
					if !f.relay.complete {
						f.lines(ctx, cursor)(yield)
					}
					return
				}
				cursor = cmp.Or(line.Cursor, cursor)
				if !yield(line) {
					return
				}
			}
		}
	}
}
