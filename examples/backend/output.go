package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// maxLine is the size at which a line is cut, so that a job cannot fill the manager's memory.
const maxLine = 64 << 10

// follow yields the output after a cursor, which is an offset in the file. A
// line's time is when it was read.
func (w worker) follow(ctx context.Context, after string, yield func(backend.Line) bool) error {
	offset, err := strconv.ParseInt(cmp.Or(after, "0"), 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a cursor", after)
	}
	file, err := os.Open(w.path(outputFile))
	if err != nil {
		return err
	}
	defer file.Close()

	buffer := make([]byte, maxLine)
	return poll(ctx, func() (bool, error) {
		phase, err := w.phase() // first, so that all the output of one that has exited is read below
		if err != nil {
			return false, err
		}
		for ctx.Err() == nil {
			n, err := file.ReadAt(buffer, offset)
			if err != nil && !errors.Is(err, io.EOF) {
				return false, err
			}
			ready := whole(buffer[:n], phase == backend.Exited)
			if len(ready) == 0 {
				return phase == backend.Exited, nil
			}
			for line := range bytes.Lines(ready) {
				offset += int64(len(line))
				if !yield(backend.Line{Time: time.Now(), Text: string(bytes.TrimRight(line, "\r\n")), Cursor: strconv.FormatInt(offset, 10)}) {
					return true, nil
				}
			}
		}
		return false, nil
	})
}

// whole returns the part of text that need not wait for the rest of a line.
func whole(text []byte, exited bool) []byte {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end == 0 && (exited || len(text) == maxLine) {
		return text
	}
	return text[:end]
}

// tail returns the end of the output, or as much of that as can be read.
func (w worker) tail() []byte {
	file, err := os.Open(w.path(outputFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	const size = 500
	_, _ = file.Seek(-size, io.SeekEnd) // a shorter file is read from its start
	text, _ := io.ReadAll(io.LimitReader(file, size))
	return text
}
