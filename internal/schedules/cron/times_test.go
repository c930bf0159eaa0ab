package cron_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
)

// A model is a random cron, with the values that it was made from. It owes nothing to the parser.
type model struct {
	text   string
	values [5][60]bool
	star   [5]bool
}

// randomModel makes each field * with the given chance.
func randomModel(r *rand.Rand, stars [5]float64) (m model) {
	var fields []string
	for f, limits := range [5][2]int{{0, 59}, {0, 23}, {1, 31}, {1, 12}, {0, 6}} {
		low, high := limits[0], limits[1]
		var items []string
		add := func(text string, from, to, step int) {
			items = append(items, text)
			for v := from; v <= to; v += step {
				m.values[f][v] = true
			}
		}
		if m.star[f] = r.Float64() < stars[f]; m.star[f] {
			add("*", low, high, 1)
		}
		for !m.star[f] && (items == nil || r.IntN(3) == 0) {
			a, step := low+r.IntN(high-low+1), 2+r.IntN(high)
			if f == 1 && r.IntN(2) == 0 {
				a = []int{23, 0, 1, 2, 3}[r.IntN(5)] // where clocks change
			}
			switch b := a + r.IntN(high-a+1); r.IntN(6) {
			case 0:
				add(fmt.Sprintf("*/%d", step), low, high, step)
			case 1:
				add(fmt.Sprintf("%d/%d", a, step), a, high, step)
			case 2:
				add(fmt.Sprintf("%d-%d", a, b), a, b, 1)
			case 3:
				add(fmt.Sprintf("%d-%d/%d", a, b, step), a, b, step)
			default:
				add(fmt.Sprintf("%02d", a), a, a, 1)
			}
		}
		fields = append(fields, strings.Join(items, ","))
	}
	m.text = strings.Join(fields, " ")
	return m
}

func (m *model) onDay(t time.Time) bool {
	byDate, byWeekday := m.values[2][t.Day()], m.values[4][t.Weekday()]
	if m.star[2] || m.star[4] {
		return m.values[3][t.Month()] && byDate && byWeekday
	}
	return m.values[3][t.Month()] && (byDate || byWeekday)
}

// watch looks at the zone's clock every minute, and fires when it first reaches or passes a matching time.
func (m *model) watch(from, to time.Time, zone *time.Location) (fired []int64) {
	read := func(t time.Time) time.Time {
		t = t.In(zone)
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
	}
	reached := read(from)
	for t := from; t.Before(to); t = t.Add(time.Minute) {
		due := false
		for now := read(t); reached.Before(now); {
			reached = reached.Add(time.Minute)
			due = due || m.values[0][reached.Minute()] && m.values[1][reached.Hour()] && m.onDay(reached)
		}
		if due {
			fired = append(fired, t.Unix())
		}
	}
	return fired
}

func TestTimesAgreeWithWatchingTheClock(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, days := range map[string][]string{
		"UTC":                 {"2028-02-29", "2026-12-31"},
		"Asia/Kathmandu":      {"2027-01-31"},
		"America/New_York":    {"2027-03-14", "2027-11-07", "2040-12-31", "2041-03-10"},
		"Europe/Dublin":       {"2027-03-28", "2027-10-31"},
		"Australia/Lord_Howe": {"2027-04-04", "2027-10-03"}, // by half an hour
		"Pacific/Chatham":     {"2027-04-04", "2027-09-26"}, // at a quarter to the hour
		"America/Havana":      {"2024-03-10", "2024-11-03"}, // at midnight
		"America/Santiago":    {"2024-04-07", "2024-09-08"}, // back into the day before
		"Antarctica/Troll":    {"2027-03-28", "2027-10-31"}, // by two hours
		"Pacific/Apia":        {"2011-12-30"},               // a whole day skipped
	} {
		zone, err := cron.Zone(name)
		require.NoError(t, err)
		for _, day := range days {
			middle, err := time.Parse(time.DateOnly, day)
			require.NoError(t, err)
			for range 8 {
				m := randomModel(r, [5]float64{0.02, 0.2, 0.7, 0.9, 0.7})
				compareTimes(t, r, &m, middle, zone)
			}
		}
	}
}

func compareTimes(t *testing.T, r *rand.Rand, m *model, middle time.Time, zone *time.Location) {
	t.Helper()
	from, to := middle.Add(-36*time.Hour), middle.Add(36*time.Hour)
	e, want := parse(t, m.text), m.watch(from, to, zone)
	var got []int64
	for at := range e.Times(from, zone) {
		if !at.Before(to) {
			break
		}
		got = append(got, at.Unix())
	}
	require.Equal(t, want, got, "%s in %s from %s", m.text, zone, from)

	for at := from.Unix(); at < to.Unix(); at += 30 * (1 + r.Int64N(120)) {
		i, exact := slices.BinarySearch(want, at)
		if exact {
			i++
		}
		if i < len(want) {
			next, _ := e.Next(time.Unix(at, 0), zone)
			require.Equal(t, want[i], next.Unix(), "%s in %s after %d", m.text, zone, at)
		}
	}
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"a skipped time moves to the end of the gap", "30 2 * * *", "America/New_York", "2027-03-14T00:00:00-05:00", "2027-03-14T03:00:00-04:00"},
		{"a repeated time fires once", "30 1 * * *", "America/New_York", "2027-11-07T01:30:00-04:00", "2027-11-08T01:30:00-05:00"},
		{"either day is enough", "0 10 1-7 * 1", "", "2027-01-08T00:00:00Z", "2027-01-11T10:00:00Z"},
		{"2100 is no leap year", "0 0 29 2 *", "", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
	} {
		zone, err := cron.Zone(c.zone)
		require.NoError(t, err)
		after, err := time.Parse(time.RFC3339, c.after)
		require.NoError(t, err)
		next, _ := parse(t, c.cron).Next(after, zone)
		assert.Equal(t, c.want, next.Format(time.RFC3339), c.name)
	}
}

func TestShortestGap(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"*/7 * * * *":     4 * time.Minute,
		"*/7 3 * * *":     7 * time.Minute,
		"0,59 0,23 * * *": time.Minute,
		"0,59 0,23 * * 1": 59 * time.Minute,
		"0 0 * * 1":       7 * 24 * time.Hour,
		"0 0 1 * *":       28 * 24 * time.Hour,
		"0 0 13 6 1":      24 * time.Hour,
		"0 0 29 2 *":      1461 * 24 * time.Hour,
		"0 0 30 2 *":      0,
	} {
		gap, ok := parse(t, text).ShortestGap()
		assert.Equal(t, want, gap, text)
		assert.Equal(t, want != 0, ok, text)
	}
}

func TestClockChangesNameTheTimesThatTheyTouch(t *testing.T) {
	for _, c := range []struct{ cron, zone, want string }{
		{"30 2 * * *", "America/New_York", "03-14 02:30 skipped;"},
		{"0 1 * * *", "America/New_York", "11-07 01:00 repeated;"},
		{"0 3 * * *", "America/New_York", ""},
		{"30 2 * * 1-5", "Europe/Berlin", ""},
		{"30 2 * * *", "Europe/Berlin", "03-28 02:30 skipped;10-31 02:30 repeated;"},
		{"15,45 1,2 * * *", "Australia/Lord_Howe", "04-04 01:45 repeated;10-03 02:15 skipped;"},
		{"30 2 * * *", "UTC", ""},
	} {
		zone, err := cron.Zone(c.zone)
		require.NoError(t, err)
		var got strings.Builder
		for _, change := range parse(t, c.cron).ClockChanges(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), zone) {
			got.WriteString(change.Wall.Format("01-02 15:04 ") + map[bool]string{true: "skipped;", false: "repeated;"}[change.Skipped])
		}
		assert.Equal(t, c.want, got.String(), "%s in %s", c.cron, c.zone)
	}
}
