package config

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/profile"
)

func scheduled(match string) string {
	return "github: {url: git.test/a}\nprofiles:\n  a:\n    timezone: Europe/Paris\n    schedule:\n    - hot: 2\n      match: {" + match + "}\n    - hot: 1\n"
}

func TestDaysAndTimesAsPeopleTypeThem(t *testing.T) {
	weekdays := []time.Weekday{1, 2, 3, 4, 5}
	for text, want := range map[string][]time.Weekday{
		"[monday, TUE, Weds, thurs, Fri.]": weekdays, "mon-fri": weekdays, "Monday – Friday": weekdays, "weekdays": weekdays,
		"mo to fr": weekdays, "[mon-wed, thu, fri]": weekdays, `"mon, tue-fri"`: weekdays,
		"Sundays": {0}, "fri-mon": {5, 6, 0, 1}, "weekend": {6, 0},
	} {
		d, _ := load(t, scheduled("day: "+text))
		assert.Equal(t, want, d.Profiles[0].Value.Schedule[0].toWindow().Days, text)
	}
	office := Hours{8 * time.Hour, 19 * time.Hour}
	for text, want := range map[string]Hours{
		`["08:00", "19:00"]`: office, "[8:00, 19:00]": office, "8:00-19:00": office, `"8:00 – 19:00"`: office, "[8:00:00-19:00:00]": office,
		"[0:00, 24:00]": {0, wholeDay}, "23:30-1:00": {23*time.Hour + 30*time.Minute, time.Hour},
	} {
		d, _ := load(t, scheduled("time: "+text))
		assert.Equal(t, want, d.Profiles[0].Value.Schedule[0].Match.Time, text)
	}
}

func TestAScheduleIsInTheProfilesZone(t *testing.T) {
	d, _ := load(t, scheduled("day: mon, time: 8:00-19:00"))
	p := d.Profiles[0].Value.Profile("a")
	opens := time.Date(2030, time.July, 1, 6, 0, 0, 0, time.UTC)
	assert.Equal(t, 1, p.Capacity(opens.Add(-time.Second)).Hot)
	assert.Equal(t, 2, p.Capacity(opens).Hot)
	assert.Equal(t, "window 1", p.Capacity(opens).Window)
}

func TestAMistakeInAScheduleGetsOneMessage(t *testing.T) {
	for _, c := range []struct{ old, typed, want string }{
		{"day: mon", "day: lundi", `f.yml:7:15: profiles.a.schedule[0].match.day is "lundi", which is not a day`},
		{"day: mon", "day: [mon, t]", "match.day[1] is"},
		{"day: mon", "time: 8:00", "is not one range of times"},
		{"day: mon", "time: [8:00-12:00, 13:00-19:00]", "a window of its own"},
		{"day: mon", "time: 8am-7pm", "24-hour clock"},
		{"day: mon", "time: 8:00-24:01", "not a time from 0:00 to 24:00"},
		{"day: mon", "time: 24:00-2:00", "write 0:00"},
		{"day: mon", "time: 0:00-0:00", "write 0:00-24:00"},
		{"match: {day: mon}", "days: mon", "did you mean match.day?"},
		{"day: mon", "", "f.yml:8:7: profiles.a.schedule[1] is a second window with no match"},
		{"hot: 1", "hot: -1", "f.yml:8:7: profiles.a.schedule[1].hot is -1"},
		{"- hot: 1", "  max: -1", "f.yml:8:7: profiles.a.schedule.max is -1"},
		{"Europe/Paris", "Europe/Prais", "did you mean Europe/Paris?"},
		{"Europe/Paris", "new york", "did you mean America/New_York?"},
		{"Europe/Paris", "EST", "such as America/New_York"},
		{"Europe/Paris", "UTC+1", "an offset"},
		{"Europe/Paris", "Mars/Olympus", "an IANA name"},
	} {
		d, err := Load("f.yml", saved(t, strings.Replace(scheduled("day: mon"), c.old, c.typed, 1)))
		require.NoError(t, err)
		d.AddError("", profile.Validate(d.Profiles[0].Value.Profile("a"), time.Time{}))
		require.ErrorContains(t, d.Err(), c.want)
		assert.NotContains(t, d.Err().Error(), "\n")
	}
}
