package cron_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
)

func parse(t *testing.T, text string) cron.Expr {
	t.Helper()
	e, err := cron.Parse(text)
	require.NoError(t, err)
	return e
}

var strictForms = map[string]string{
	" 0  8 * * *\n":        "0 8 * * *",
	"00 01 * * wed":        "00 01 * * wed",
	"20 */24 * * *":        "20 0 * * *",
	"5,*/4,6-8 * * * *":    "5,*/4,6-8 * * * *",
	"7/60 2-4/5 * * SUN-2": "7 2-4/5 * * SUN-2",
	"0 0 */40 JAN/3 */7":   "0 0 1 JAN/3 0",
	"0 0 */01 * 1":         "0 0 */1 * 1",
}

func TestReadsLenientlyAndWritesStrictly(t *testing.T) {
	for text, want := range strictForms {
		assert.Equal(t, want, parse(t, text).String())
	}
}

var refusals = map[string]string{
	"":                        "needs 5 fields",
	"0 0 0 * * *":             "and has 6",
	"@daily":                  "does not support @ shortcuts",
	"TZ=UTC":                  "timezone key",
	"60 * * * *":              `minute: "60" is not one of 0-59`,
	"+1 * * * *":              `minute: "+1"`,
	"1, * * * *":              `minute: ""`,
	"*-4 * * * *":             `minute: "*"`,
	"*/0 * * * *":             `step "0"`,
	"0 24 * * *":              "hour",
	"0 0 0 * *":               "day of month",
	"0 0 L * *":               `"L" is not one of 1-31`,
	"0 0 ? * 1":               "write *",
	"0 0 * 13 *":              "1-12 or JAN-DEC",
	"0 0 * * 7":               "Sunday is 0",
	"0 0 * * 1#2":             "day of week",
	"0 0 * * ſun":             "day of week",
	"0 0 * * */MON":           `step "MON"`,
	"0 0 * * FRI-TUE":         "such as 5-6,0-2",
	strings.Repeat("1,", 600): "the limit is 1000",
}

func TestRefusalNamesTheCause(t *testing.T) {
	for text, want := range refusals {
		_, err := cron.Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestZoneTakesOnlyIANANames(t *testing.T) {
	for _, name := range []string{"", "UTC", "Etc/GMT+5", "America/Port-au-Prince", "America/Argentina/Salta"} {
		_, err := cron.Zone(name)
		require.NoError(t, err)
	}
	for _, name := range []string{"Local", "localtime", "Europe", "europe/berlin", "../UTC", "+02:00", "posix/UTC", "UTC\n"} {
		_, err := cron.Zone(name)
		assert.ErrorContains(t, err, "not an IANA name", name)
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{strictForms, refusals, wordings} {
		for text := range seeds {
			f.Add(text)
		}
	}
	now := time.Date(2027, 3, 14, 6, 30, 0, 0, time.UTC)
	zone, err := cron.Zone("America/New_York")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		e, err := cron.Parse(text)
		if err != nil {
			return
		}
		require.Equal(t, e, parse(t, e.String()))
		require.NotEmpty(t, e.Words())
		next, ok := e.Next(now, zone)
		require.Equal(t, e.Never(), !ok)
		if ok {
			back, _ := e.Next(next.Add(-time.Second), zone)
			require.True(t, next.After(now) && back.Equal(next), "%v, and back %v", next, back)
		}
	})
}
