package cli

import (
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/term"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// useColour reports whether a stream should be coloured.
func (p Process) useColour(stream io.Writer) bool {
	return isTerminal(stream) && p.Getenv("NO_COLOR") == "" && p.Getenv("TERM") != "dumb"
}

// writeLines prints each line as plain text, after a prefix.
func writeLines(w io.Writer, prefix string, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, prefix+inert.Flat(line))
	}
}

const htmlCharacters = "<>&"

// writeJSON prints a value, with the characters that could control a terminal or a web page escaped.
func writeJSON[T any](w io.Writer, value T) error { return inert.WriteJSON(w, value, htmlCharacters) }

// writeJSONList is writeJSON for a list that may be too long to hold.
func writeJSONList[T any](w io.Writer, items iter.Seq2[T, error]) error {
	return inert.WriteJSONList(w, items, htmlCharacters)
}

// isTerminal reports whether an input or output stream is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
