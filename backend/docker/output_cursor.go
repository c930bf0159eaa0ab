package docker

import "fmt"

const cursorFormat = "1:%d:%d:%d"

// A cursor is a place in a container's log. The zero value is its start.
type cursor struct {
	// stamp is the last entry's time in Unix nanoseconds.
	stamp int64
	// count is how many entries with that time have been read, as the pieces
	// of a long line share one. It is zero after a gap.
	count int
	// storedSize is the sum over all the entries so far.
	storedSize int64
}

func parseCursor(text string) (cursor, error) {
	var c cursor
	if text == "" {
		return c, nil
	}
	if _, err := fmt.Sscanf(text, cursorFormat, &c.stamp, &c.count, &c.storedSize); err != nil || c.stamp <= 0 || c.String() != text {
		return c, fmt.Errorf("%q is not a cursor of the Docker backend", text)
	}
	return c, nil
}

func (c cursor) String() string { return fmt.Sprintf(cursorFormat, c.stamp, c.count, c.storedSize) }

// since asks the engine for the entries from the cursor's time on, inclusive.
func (c cursor) since() string {
	if c.stamp == 0 {
		return ""
	}
	return fmt.Sprintf("%d.%09d", c.stamp/1e9, c.stamp%1e9)
}

func (c cursor) after(e logEntry) cursor {
	next := cursor{stamp: e.time.UnixNano(), count: 1, storedSize: c.storedSize + e.storedSize()}
	if next.stamp == c.stamp {
		next.count += c.count
	}
	return next
}
