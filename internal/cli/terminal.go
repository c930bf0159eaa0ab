package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/pitcrew/pitcrew/internal/inert"
	"github.com/pitcrew/pitcrew/internal/lazy"
)

// colours reports whether a stream should be coloured.
func (p Process) colours(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && p.Getenv("NO_COLOR") == "" && p.Getenv("TERM") != "dumb"
}

// plain returns a stranger's text as one line that cannot steer a terminal, or a table's columns.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, inert.Line(text))
}

// writeLines prints each line as plain text, after a prefix.
func writeLines(w io.Writer, prefix string, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, prefix+plain(line))
	}
}

// rawInJSON matches the controls that encoding/json does not escape.
var rawInJSON = lazy.Regexp(`[\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// writeJSON prints a value with every control character escaped.
func writeJSON[T any](w io.Writer, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, rawInJSON().ReplaceAllStringFunc(string(text), func(control string) string {
		return fmt.Sprintf(`\u%04x`, []rune(control)[0])
	}))
	return err
}
