package tart

import "fmt"

// A cursor is a version, and the offset of the next line in the host's copy of the output.
const cursorFormat = "1:%d"

func formatCursor(offset int64) string { return fmt.Sprintf(cursorFormat, offset) }

func parseCursor(text string) (offset int64, err error) {
	if text == "" {
		return 0, nil
	}
	if _, err := fmt.Sscanf(text, cursorFormat, &offset); err != nil || offset < 0 || formatCursor(offset) != text {
		return 0, fmt.Errorf("%q is not a cursor of the Tart backend", text)
	}
	return offset, nil
}
