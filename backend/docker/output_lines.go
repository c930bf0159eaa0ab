package docker

import (
	"bytes"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
)

const (
	maxLine = 64 << 10
	// frameOverhead is about what the json-file driver stores with each frame.
	frameOverhead = 80
)

// A logEntry is a line of a container's log, or up to maxLine bytes of one.
type logEntry struct {
	time time.Time
	text string
	mark string // a marker that worker.sh printed, which is not in text
}

// storedSize is an upper bound on the entry's size in the engine's files, where a byte may become a six-byte
// escape.
func (e logEntry) storedSize() int64 {
	weight := frameOverhead + len(e.text) + len(e.mark)
	for _, c := range []byte(e.text) {
		if c < ' ' || c >= utf8.RuneSelf || strings.IndexByte(`"\<>&`, c) >= 0 {
			weight += 5
		}
	}
	return int64(weight)
}

// readEntries joins the timestamped frames of a log into entries, until the log
// ends or each returns false. A last line with no newline counts only if the
// log is complete, as the rest of it may be yet to come.
func readEntries(log io.Reader, complete bool, each func(logEntry) bool) error {
	j := lineJoiner{each: each}
	err := dockerhost.ReadLog(log, j.add)
	if err != nil || !complete || len(j.line) == 0 {
		return err
	}
	wantsMore := j.flush()
	if !wantsMore {
		return dockerhost.ErrStopped
	}
	return nil
}

// A lineJoiner undoes the engine's split of long lines into frames of 16 KiB.
type lineJoiner struct {
	each    func(logEntry) bool
	started time.Time
	line    []byte
}

func (j *lineJoiner) add(at time.Time, frame []byte) bool {
	if len(j.line) == 0 {
		j.started = at
	}
	frame, ended := bytes.CutSuffix(frame, []byte("\n"))
	j.line = append(j.line, frame...)
	if ended {
		return j.flush()
	}
	// Enough is held back that a mark is never cut in two.
	for len(j.line) > 2*maxLine {
		piece := firstPiece(string(j.line))
		j.line = j.line[len(piece):]
		if !j.each(logEntry{time: j.started, text: piece}) {
			return false
		}
	}
	return true
}

func (j *lineJoiner) flush() bool {
	text, mark := withoutMark(strings.TrimSuffix(string(j.line), "\r"))
	j.line = j.line[:0]
	for len(text) > maxLine {
		piece := firstPiece(text)
		text = text[len(piece):]
		if !j.each(logEntry{time: j.started, text: piece}) {
			return false
		}
	}
	return j.each(logEntry{j.started, text, mark})
}

// firstPiece returns as many whole characters of a longer text as fit in maxLine bytes.
func firstPiece(text string) string {
	end := maxLine
	for end > maxLine-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
