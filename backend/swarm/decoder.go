package swarm

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// longLine is the length from which a line comes as several.
const longLine = 64 << 10

const cursorFormat = "1:%d:%d"

// A cursor is the place after a frame of a log. The zero value is its start.
type cursor struct {
	stamp int64 // the frame's time in Unix nanoseconds
	count int   // the frames so far with that time, as those of a long line share one
}

func parseCursor(text string) (c cursor, err error) {
	if text == "" {
		return c, nil
	}
	_, err = fmt.Sscanf(text, cursorFormat, &c.stamp, &c.count)
	if err != nil || c.stamp <= 0 || c.count < 0 || c.String() != text {
		return c, fmt.Errorf("%q is not a cursor of the Swarm backend", text)
	}
	return c, nil
}

func (c cursor) String() string { return fmt.Sprintf(cursorFormat, c.stamp, c.count) }

// since asks for the frames from the cursor's time on, inclusive.
func (c cursor) since() string { return time.Unix(0, c.stamp).UTC().Format(time.RFC3339Nano) }

func (c cursor) beyond(other cursor) bool {
	return cmp.Or(cmp.Compare(c.stamp, other.stamp), cmp.Compare(c.count, other.count)) > 0
}

// An entry is a line of a log, without the mark that may end it.
type entry struct {
	backend.Line
	mark mark
	end  cursor
}

// A decoder turns one stream of a log's timestamped frames into entries.
type decoder struct {
	each  func(entry) bool
	taken cursor // frames up to here are not news

	first    int64  // the time of the stream's first frame
	at       cursor // the stream's place
	caughtUp bool   // from then on a frame is news, even if the node's clock went back
	line     []byte
}

// take takes one frame: a line, or 16 KiB of one.
func (d *decoder) take(at time.Time, text []byte) (more bool) {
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
	d.caughtUp = d.caughtUp || d.at.beyond(d.taken)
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
	d.taken = d.at
	if !whole {
		return true
	}
	return d.flush()
}

// missed reports whether a stream that begins with this frame lacks what came before it.
func (d *decoder) missed(stamp int64, text []byte) bool {
	if d.taken != (cursor{}) {
		return stamp > d.taken.stamp
	}
	_, m := cutMark(strings.TrimSpace(string(text)))
	return m != booted
}

// finish ends the log of a task that ended at a time.
func (d *decoder) finish(end time.Time) {
	afterGap := d.taken.stamp != 0 && d.taken.count == 0
	switch {
	case len(d.line) > 0:
		d.flush()
	case d.first == 0 && !afterGap: // a node sends nothing, and no error, for a container that is gone
		d.gap(end.UnixNano())
	}
}

func (d *decoder) gap(stamp int64) (more bool) {
	end := cursor{stamp: stamp}
	return d.each(entry{Line: backend.Line{Time: time.Unix(0, stamp), Cursor: end.String(), Gap: true}, end: end})
}

func (d *decoder) flush() (more bool) {
	text, m := cutMark(strings.TrimSuffix(string(d.line), "\r"))
	d.line = d.line[:0]
	return d.each(entry{backend.Line{Time: time.Unix(0, d.taken.stamp), Text: text, Cursor: d.taken.String()}, m, d.taken})
}
