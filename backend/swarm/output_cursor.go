package swarm

import (
	"cmp"
	"fmt"
	"time"
)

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

func (c cursor) isAfter(other cursor) bool {
	return cmp.Or(cmp.Compare(c.stamp, other.stamp), cmp.Compare(c.count, other.count)) > 0
}
