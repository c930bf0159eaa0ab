package cli

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/profile"
)

func nightly(t *testing.T, zone, date string) string {
	t.Helper()
	location, err := time.LoadLocation(zone)
	require.NoError(t, err)
	now, err := time.ParseInLocation(time.DateTime, date+" 15:04:05", location)
	require.NoError(t, err)
	p := profile.Scheduled(profile.Spec{Name: "a"}, profile.Capacity{Max: 3, Stopped: 1}, profile.Schedule{
		Location: location, Windows: []profile.Window{{Name: "night", From: 23 * time.Hour, To: 4 * time.Hour, Hot: new(2)}},
	})
	return weekChart{p, 2, 0.5}.draw(now)
}

func TestTheWeekIsRightOnTheDaysThatTheClocksChange(t *testing.T) {
	assert.Equal(t, `a, in Europe/Paris, at 2 scopes

            0     3     6     9     12    15    18    21    24
Sat 30 Mar  AAAAAAAA......................................AA  A 00:00-04:00, A 23:00-24:00
Sun 31 Mar  AAAA  AA......................................AA  A 00:00-04:00, A 23:00-24:00, the clocks change: 23 hours
Mon  1 Apr  AAAAAAAA......................................AA  A 00:00-04:00, A 23:00-24:00
Tue  2 Apr  AAAAAAAA......................................AA  A 00:00-04:00, A 23:00-24:00
Wed  3 Apr  AAAAAAAA......................................AA  A 00:00-04:00, A 23:00-24:00
Thu  4 Apr  AAAAAAAA......................................AA  A 00:00-04:00, A 23:00-24:00
Fri  5 Apr  AAAAAAAA......................................AA  A 00:00-04:00, A 23:00-24:00

   WINDOW  MAX  HOT  STOPPED  HOURS
A  night   3    2    1        34
.  (none)  3    0    1        133

Idle worker-hours: 102 hot, which cost 51.00 at 0.5 an hour; 334 stopped.
`, nightly(t, "Europe/Paris", "2030-03-30"))
	assert.Regexp(t, `(?s)Sun 27 Oct .*25 hours\n.*108 hot.*338 stopped`, nightly(t, "Europe/Paris", "2030-10-26"))
	// This day has no midnight.
	assert.Regexp(t, `(?s)Sun  8 Sep    AAAAAA\.+AA  A 01:00-04:00.*23 hours\n.*102 hot`, nightly(t, "America/Santiago", "2024-09-08"))
}

func TestTotalsAddOnlyWhatCoincides(t *testing.T) {
	shift := func(name string, from, to time.Duration) pitcrew.Pool {
		return pitcrew.Pool{Profile: profile.Scheduled(
			profile.Spec{Name: name, Resources: profile.Resources{CPUs: 1.5, Memory: 1 << 30}}, profile.Capacity{Max: 1, Stopped: 1},
			profile.Schedule{Location: time.UTC, Windows: []profile.Window{{From: from, To: to, Max: new(5), Hot: new(3)}}})}
	}
	day, night := shift("day", 8*time.Hour, 20*time.Hour), shift("night", 20*time.Hour, 8*time.Hour)
	assert.Equal(t, `2 profiles, in 3 pools.
PEAK     WORKERS  CPUS  MEMORY  UNITS
at max   6        9     6GiB    6
hot      5        7.5   5GiB    5
stopped  3        -     3GiB    -
budget   -        8     none    4
`, peakTotals(pitcrew.Config{Pools: []pitcrew.Pool{day, day, night}, Budget: profile.Quantities{"cpus": 8, "units": 4}}, time.Unix(0, 0)))
}

func TestEveryReadyConfigIsValidWithNoWarningButForASidecarAndCanBeDrawn(t *testing.T) {
	paths, err := filepath.Glob("../../examples/configs/*.yml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		for command, want := range map[string]string{"validate": "The config is valid.", "schedule": "Idle worker-hours"} {
			var out strings.Builder
			status := Main([]string{command, "--config", path}, Process{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }})
			assert.Zero(t, status, out.String())
			assert.Contains(t, out.String(), want, path)
			assert.NotContains(t, out.String(), "warning", path)
		}
	}
}
