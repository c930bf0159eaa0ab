package cli

import (
	"cmp"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/profile"
)

const unknown = "?"

func shortURL(url string) string { return strings.TrimPrefix(url, "https://") }

// textOrUnknown returns untrusted text with its control characters removed, or "?" if it is empty.
func textOrUnknown[T ~string](text T) string { return cmp.Or(inert.Flat(string(text)), unknown) }

func formatTime(t time.Time) string {
	if t.IsZero() {
		return unknown
	}
	return t.Local().Format(time.DateTime)
}

// elapsed returns nil unless both ends are known.
func elapsed(start, end time.Time) *time.Duration {
	if start.IsZero() || end.IsZero() {
		return nil
	}
	return new(end.Sub(start))
}

func formatDuration(d *time.Duration) string {
	switch {
	case d == nil:
		return unknown
	case *d < time.Second:
		return d.Round(time.Millisecond).String()
	case *d < time.Minute:
		return d.Round(time.Second / 10).String()
	}
	return d.Round(time.Second).String()
}

func formatBytes(n int64) string { return units.BytesSize(float64(n)) }

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// formatAmount formats an amount without its quantity's name.
func formatAmount(quantity string, n float64) string {
	text, _, _ := strings.Cut(profile.Quantities{quantity: n}.String(), " ")
	return text
}
