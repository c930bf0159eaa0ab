package swarm

import (
	"bytes"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// longLine is the length from which a line comes as several.
const longLine = 64 << 10

// A logEntry is a line of a log, without the mark that may end it.
type logEntry struct {
	backend.Line
	mark mark
	end  cursor
}

// A decoder turns one stream of a log's timestamped frames into entries.
type decoder struct {
	each      func(logEntry) bool
	delivered cursor // frames up to here have been passed on

	first    int64  // the time of the stream's first frame
	at       cursor // the stream's place
	caughtUp bool   // from then on every frame is new, even if the node's clock went back
	line     []byte
}

// addFrame takes the next frame: a line, or 16 KiB of one.
func (d *decoder) addFrame(at time.Time, text []byte) (more bool) {
	stamp := at.UnixNano()
	if d.first == 0 {
		d.first = stamp
		if d.missed(stamp, text) {
			more = d.gap(stamp)
			if !more {
				return false
			}
		}
	}
	if stamp != d.at.stamp {
		d.at = cursor{stamp: stamp}
		// A node that reconnects to the swarm starts its stream again.
		d.caughtUp = d.caughtUp && stamp != d.first
	}
	d.at.count++
	d.caughtUp = d.caughtUp || d.at.isAfter(d.delivered)
	if !d.caughtUp {
		return true
	}
	text, whole := bytes.CutSuffix(text, []byte("\n"))
	// A line's last frame stays with the one before, as a mark may span the two.
	if !whole && len(d.line) >= longLine {
		more = d.flush()
		if !more {
			return false
		}
	}
	d.line = append(d.line, text...)
	d.delivered = d.at
	if !whole {
		return true
	}
	return d.flush()
}

// missed reports whether a stream that begins with this frame lacks what came before it.
func (d *decoder) missed(stamp int64, text []byte) bool {
	if d.delivered != (cursor{}) {
		return stamp > d.delivered.stamp
	}
	_, m := cutMark(strings.TrimSpace(string(text)))
	return m != booted
}

// finish ends the log of a task that ended at a time.
func (d *decoder) finish(end time.Time) {
	afterGap := d.delivered.stamp != 0 && d.delivered.count == 0
	switch {
	case len(d.line) > 0:
		d.flush()
	case d.first == 0 && !afterGap: // a node sends nothing, and no error, for a container that is gone
		d.gap(end.UnixNano())
	}
}

func (d *decoder) gap(stamp int64) (more bool) {
	end := cursor{stamp: stamp}
	return d.each(logEntry{Line: backend.Line{Time: time.Unix(0, stamp), Cursor: end.String(), Gap: true}, end: end})
}

func (d *decoder) flush() (more bool) {
	text, m := cutMark(strings.TrimSuffix(string(d.line), "\r"))
	d.line = d.line[:0]
	return d.each(logEntry{backend.Line{Time: time.Unix(0, d.delivered.stamp), Text: text, Cursor: d.delivered.String()}, m, d.delivered})
}
