package dockerhost

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docker/docker/pkg/stdcopy"

	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

// ErrStopped means that a callback asked for no more.
var ErrStopped = errors.New("stopped reading")

// ReadFrames passes on each frame of standard output in an engine's stream,
// until the stream ends or each returns false. A frame is a line, or 16 KiB of one.
func ReadFrames(stream io.Reader, each func(frame []byte) (more bool)) error {
	_, err := stdcopy.StdCopy(frameWriter(each), io.Discard, stream)
	return err
}

type frameWriter func(frame []byte) (more bool)

func (f frameWriter) Write(frame []byte) (int, error) {
	if !f(frame) {
		return 0, ErrStopped
	}
	return len(frame), nil
}

// ReadLog is [ReadFrames] for a log that was asked for with timestamps.
func ReadLog(log io.Reader, each func(at time.Time, text []byte) (more bool)) error {
	var malformed error
	err := ReadFrames(log, func(frame []byte) bool {
		stamp, text, _ := bytes.Cut(frame, []byte(" "))
		at, err := time.Parse(time.RFC3339Nano, string(stamp))
		if err != nil {
			malformed = fmt.Errorf("the engine sent a line with no timestamp: %.40q", frame)
			return false
		}
		return each(at, text)
	})
	if malformed != nil {
		return malformed
	}
	return err
}

// OutputTail is the end of a worker's output, for an error to quote.
type OutputTail struct{ tail runnerlog.Tail }

// Add takes the next line.
func (w *OutputTail) Add(line string) { w.tail.Add(line) }

// String ends a sentence, or is empty. It quotes the output, so that control characters stay text.
func (w *OutputTail) String() string {
	lines := w.tail.Lines()
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("; its last output was %q", strings.Join(lines, "\n"))
}
