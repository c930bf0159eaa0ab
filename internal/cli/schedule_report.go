package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/profile/calendar"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/profile"
)

// A weekChart draws one profile's schedule.
type weekChart struct {
	profile.Profile
	scopes     int
	hourlyCost float64
}

// A legendEntry is a line of a drawing's legend: a capacity, and how long it holds.
type legendEntry struct {
	profile.Capacity
	mark  byte
	hours float64
}

const (
	ruler          = "0     3     6     9     12    15    18    21    "
	minutesPerCell = 24 * 60 / len(ruler) // minutes
	marks          = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	// noWindow marks the profile's own capacity.
	noWindow = '.'
)

// A legend has an entry for each capacity, in order of appearance.
type legend struct {
	entries []*legendEntry
	windows int
}

func (l *legend) entryFor(c profile.Capacity) *legendEntry {
	c.Until = time.Time{}
	if i := slices.IndexFunc(l.entries, func(k *legendEntry) bool { return k.Capacity == c }); i >= 0 {
		return l.entries[i]
	}
	k := &legendEntry{Capacity: c, mark: noWindow}
	if c.Window != "" {
		k.mark = marks[l.windows%len(marks)]
		l.windows++
	}
	l.entries = append(l.entries, k)
	return k
}

// draw draws seven days from now's, in now's zone.
func (w weekChart) draw(now time.Time) string {
	var out strings.Builder
	zone := now.Location().String()
	if now.Location() == time.Local {
		zone = "this host's time zone"
	}
	fmt.Fprintf(&out, "%s, in %s, at %s\n\n%12s%s24\n", w.Spec().Name, zone, plural.Of(w.scopes, "scope"), "", ruler)
	var l legend
	days := calendar.Midnights(now)
	for i, start := range days[:7] {
		fmt.Fprintln(&out, w.day(start, days[i+1], &l))
	}

	table := newTable(&out)
	fmt.Fprintln(table, "\n\tWINDOW\tMAX\tHOT\tSTOPPED\tHOURS")
	var hotHours, stoppedHours float64
	for _, k := range l.entries {
		fmt.Fprintf(table, "%c\t%s\t%d\t%d\t%d\t%s\n", k.mark, cmp.Or(inert.Flat(k.Window), "(none)"), k.Max, k.Hot, k.Stopped, formatHours(k.hours))
		hot, stopped := calendar.Warm(k.Capacity, w.scopes)
		hotHours += float64(hot) * k.hours
		stoppedHours += float64(stopped) * k.hours
	}
	_ = table.Flush() // a strings.Builder cannot fail
	fmt.Fprintf(&out, "\nIdle worker-hours: %s hot", formatHours(hotHours))
	if w.hourlyCost > 0 {
		fmt.Fprintf(&out, ", which cost %.2f at %s an hour", hotHours*w.hourlyCost, strconv.FormatFloat(w.hourlyCost, 'f', -1, 64))
	}
	fmt.Fprintf(&out, "; %s stopped.\n", formatHours(stoppedHours))
	return out.String()
}

// day draws one row, and adds its hours to the legend. A cell that a window
// touches has its mark, and one that the clocks skip stays blank.
func (w weekChart) day(start, end time.Time, l *legend) string {
	row := bytes.Repeat([]byte{' '}, len(ruler))
	var notes []string
	for _, s := range calendar.Stretches(w, start, end) {
		k := l.entryFor(s.Capacity)
		k.hours += s.To.Sub(s.From).Hours()
		for t := s.From.In(start.Location()); t.Before(s.To); t = t.Truncate(calendar.Quarter).Add(calendar.Quarter) {
			if at := &row[(t.Hour()*60+t.Minute())/minutesPerCell]; *at == ' ' || *at == noWindow {
				*at = k.mark
			}
		}
		if k.mark != noWindow {
			until := s.To.In(start.Location()).Format("15:04")
			if s.To.Equal(end) {
				until = "24:00"
			}
			notes = append(notes, fmt.Sprintf("%c %s-%s", k.mark, s.From.In(start.Location()).Format("15:04"), until))
		}
	}
	if length := end.Sub(start); length != 24*time.Hour {
		notes = append(notes, fmt.Sprintf("the clocks change: %s hours", formatHours(length.Hours())))
	}
	return strings.TrimRight(fmt.Sprintf("%s  %s  %s", start.Format("Mon _2 Jan"), row, strings.Join(notes, ", ")), " ")
}

func formatHours(n float64) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.2f", n), "0"), ".")
}
