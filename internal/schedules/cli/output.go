package cli

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// A screen is a stream that strangers' text cannot steer. Each write must be whole lines.
type screen struct {
	raw     io.Writer
	actions bool // GitHub's runner reads the stream
}

// The runner obeys "::" at the start of a line and "##[" anywhere in it. It
// compares by collation, which passes over invisible characters.
var (
	commandStart = regexp.MustCompile(`(?m)^([^\n!-~]*:)([^\n -~]*:)`)
	legacyStart  = regexp.MustCompile(`(#[^\n -~]*#)([^\n -~]*\[)`)
)

func (s screen) Write(p []byte) (int, error) {
	lines := strings.Split(string(p), "\n")
	for i, line := range lines {
		lines[i] = inert.Line(strings.TrimSuffix(line, "\r"))
	}
	text := strings.Join(lines, "\n")
	if s.actions {
		text = legacyStart.ReplaceAllString(commandStart.ReplaceAllString(text, "$1 $2"), "$1 $2")
	}
	if _, err := io.WriteString(s.raw, text); err != nil {
		return 0, err
	}
	return len(p), nil
}

// writeJSON prints a value whole, with whatever could steer the screen's reader escaped.
func writeJSON[T any](s screen, value T) error {
	if s.actions {
		return inert.WriteJSON(s.raw, value, "#")
	}
	return inert.WriteJSON(s.raw, value, "")
}

// show prints a result as JSON if that was asked for, and otherwise as render lays it out.
func show[T any](in *invocation, result T, render func(*page, T)) error {
	if in.JSON {
		return writeJSON(in.out, result)
	}
	var p page
	render(&p, result)
	_, err := io.WriteString(in.out, p.String())
	return err
}

// A page is text for people, in which no value can start a line or a column of its own.
type page struct{ strings.Builder }

func (p *page) linef(format string, args ...any) {
	p.WriteString(inert.Flat(fmt.Sprintf(format, args...)) + "\n")
}

// gap parts what follows from what is above, if anything is.
func (p *page) gap() {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
}

// table aligns rows in columns.
func (p *page) table(indent string, rows [][]string) {
	columns := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = inert.Flat(cell)
		}
		fmt.Fprintln(columns, indent+strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a Builder does not fail
}

// moment writes a time in UTC, GitHub's own zone for schedules, and a dash for none.
func moment(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

// span writes a length of time without its zero parts.
func span(d time.Duration) string {
	if d >= time.Hour {
		d = d.Round(time.Minute)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Round(time.Second).String())
}
