package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// colours reports whether a stream should be coloured.
func (p Process) colours(stream io.Writer) bool {
	if queued, ok := stream.(*queuedWriter); ok {
		stream = queued.stream
	}
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && p.Getenv("NO_COLOR") == "" && p.Getenv("TERM") != "dumb"
}

// writeLines prints each line as plain text, after a prefix.
func writeLines(w io.Writer, prefix string, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, prefix+inert.Flat(line))
	}
}

// writeJSON prints a value that can steer neither a terminal nor a page.
func writeJSON[T any](w io.Writer, value T) error { return inert.WriteJSON(w, value, "<>&") }

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
