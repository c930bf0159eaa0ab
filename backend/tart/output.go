package tart

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// errStopped means that the reader of the output wants no more.
var errStopped = errors.New("stopped reading")

// Output yields what the hooks and the runner wrote, from the host's copy, which
// it keeps up with the guest's. A line's time is when it reached the host.
func (b *Backend) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return func(yield func(backend.Line, error) bool) {
		err := b.output(ctx, req, func(line backend.Line) bool { return yield(line, nil) })
		if err != nil && !errors.Is(err, errStopped) {
			yield(backend.Line{}, err)
		}
	}
}

func (b *Backend) output(ctx context.Context, req backend.OutputRequest, yield func(backend.Line) bool) error {
	offset, err := parseCursor(req.After)
	if err != nil {
		return err
	}
	rd := outputReader{offset: offset, yield: yield}
	for {
		r, err := b.workers.read(req.Name)
		if err != nil {
			return err
		}
		size, err := rd.catchUp(r)
		switch {
		case err != nil:
			return r.orNotFound(err)
		case r.End != nil:
			return rd.explainLoss(*r.End)
		}
		if err := b.follow(ctx, r, size); err != nil {
			return err
		}
	}
}

// A outputReader yields the host's copy of the output.
type outputReader struct {
	offset int64
	yield  func(backend.Line) bool

	at      time.Time // when the line before offset was copied
	through int64     // how far the copy went then
	stamped int64     // how much of the file of times has been read
}

// catchUp yields the whole lines that the host has, and returns how many bytes it had.
func (rd *outputReader) catchUp(r record) (size int64, err error) {
	if r.End != nil {
		size = r.End.Size
	} else {
		size, err = r.outputSize()
		if err != nil {
			return 0, err
		}
	}
	output, err := os.Open(r.folder.file(outputFile))
	if err != nil {
		return 0, err
	}
	defer output.Close()
	times, err := os.Open(r.folder.file(timesFile))
	if err != nil {
		return 0, err
	}
	defer times.Close()
	stamps := bufio.NewReader(io.NewSectionReader(times, rd.stamped, maxOutput))

	lines := bufio.NewScanner(io.NewSectionReader(output, rd.offset, max(0, size-rd.offset)))
	lines.Buffer(nil, 2*maxLine)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line := cutLine(data, atEOF && r.End != nil)
		rd.offset += int64(n)
		return n, line, nil
	})
	for lines.Scan() {
		rd.advanceTime(stamps)
		if err := rd.emit(backend.Line{Text: lines.Text()}); err != nil {
			return 0, err
		}
	}
	return size, lines.Err()
}

// advanceTime reads on in the file of times, to the chunk that reached the reader's offset.
func (rd *outputReader) advanceTime(stamps *bufio.Reader) {
	for rd.through < rd.offset {
		stamp, err := stamps.ReadString('\n')
		if err != nil {
			return
		}
		rd.stamped += int64(len(stamp))
		var through, nanos int64
		if _, err := fmt.Sscan(stamp, &through, &nanos); err == nil {
			rd.through = through
			rd.at = time.Unix(0, nanos)
		}
	}
}

func (rd *outputReader) emit(line backend.Line) error {
	line.Time = cmp.Or(rd.at, time.Now())
	line.Cursor = formatCursor(rd.offset)
	if !rd.yield(line) {
		return errStopped
	}
	return nil
}

// explainLoss ends an output that was cut short with a gap and its reason. Their cursors follow the last byte's.
func (rd *outputReader) explainLoss(end exitRecord) error {
	if end.Loss == "" {
		return nil
	}
	rd.at = time.Time{}
	for i, line := range []backend.Line{{Gap: true}, {Text: "pitcrew: " + end.Loss}} {
		if place := end.Size + int64(i); rd.offset <= place {
			rd.offset = place + 1
			if err := rd.emit(line); err != nil {
				return err
			}
		}
	}
	return nil
}
