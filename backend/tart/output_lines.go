package tart

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const maxLine = 64 << 10

// cutLine returns the first line of data, or the first piece of a long one, and
// the bytes that it takes up. A last line with no newline counts only if data is
// complete, as the rest of it may be yet to come.
func cutLine(data []byte, complete bool) (n int, line []byte) {
	end := bytes.IndexByte(data, '\n')
	switch {
	case end >= 0 && end <= maxLine:
		return end + 1, bytes.TrimSuffix(data[:end], []byte("\r"))
	case len(data) > maxLine:
		end = maxLine
		for end > maxLine-utf8.UTFMax && !utf8.RuneStart(data[end]) {
			end--
		}
		return end, data[:end]
	case complete && len(data) > 0:
		return len(data), data
	}
	return 0, nil
}

// lastLines returns the end of a program's output as one line, for an error.
func lastLines(output []byte) string {
	const most, width = 10, 400
	var lines []string
	for line := range strings.Lines(string(output)) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, strings.ToValidUTF8(line[:min(len(line), width)], ""))
		}
	}
	return strings.Join(lines[max(0, len(lines)-most):], " | ")
}
