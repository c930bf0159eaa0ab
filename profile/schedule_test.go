package profile_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/profile"
)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	return location
}

func TestFirstMatchWinsAndTheDefaultComesLast(t *testing.T) {
	paris := zone(t, "Europe/Paris")
	p := profile.Scheduled(profile.Spec{Name: "linux"}, profile.Capacity{Max: 6, Hot: 1, Stopped: 1}, profile.Schedule{Location: paris, Windows: []profile.Window{
		{Name: "quiet", Hot: new(0)},
		{Name: "release", Days: []time.Weekday{time.Friday}, From: 22 * time.Hour, To: 2 * time.Hour, Max: new(9)},
		{Name: "evening", From: 20 * time.Hour, To: 24 * time.Hour, Hot: new(3)},
	}})
	january := func(day, hour int) time.Time { return time.Date(2027, time.January, day, hour, 0, 0, 0, paris) } // the 1st is a Friday
	for at, want := range map[time.Time]profile.Capacity{
		january(1, 1):  {Max: 6, Stopped: 1, Window: "quiet", Until: january(1, 20)},
		january(1, 20): {Max: 6, Hot: 3, Stopped: 1, Window: "evening", Until: january(1, 22)},
		january(1, 22): {Max: 9, Hot: 1, Stopped: 1, Window: "release", Until: january(2, 2)},
		january(2, 1):  {Max: 9, Hot: 1, Stopped: 1, Window: "release", Until: january(2, 2)},
		january(2, 23): {Max: 6, Hot: 3, Stopped: 1, Window: "evening", Until: january(3, 0)},
	} {
		assert.Equal(t, want, p.Capacity(at.UTC()), at)
	}
}

// Until is checked against a walk through every minute, around nights on which the clocks change.
func TestUntilIsTheFirstMinuteOfAnotherWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, start := range map[string]string{
		"Europe/Paris": "2027-03-26", "America/New_York": "2027-11-05", "Australia/Lord_Howe": "2027-04-02", "America/Santiago": "2027-09-03",
	} {
		begin, err := time.Parse(time.DateOnly, start)
		require.NoError(t, err)
		for range 10 {
			schedule := profile.Schedule{Location: zone(t, name)}
			for _, name := range []string{"a", "b", "c"} {
				early := func() time.Duration { return time.Duration(random.IntN(16)) * 15 * time.Minute }
				schedule.Windows = append(schedule.Windows, profile.Window{
					Name: name, From: early(), To: early() + time.Minute, Days: []time.Weekday{time.Sunday, time.Weekday(random.IntN(7))},
				})
			}
			p := profile.Scheduled(profile.Spec{}, profile.Capacity{}, schedule)
			current := p.Capacity(begin)
			for at := begin; at.Sub(begin) < 96*time.Hour; at = at.Add(time.Minute) {
				now := p.Capacity(at)
				require.Equal(t, now.Window != current.Window, at.Equal(current.Until), "%s at %v: %+v", name, at, schedule.Windows)
				current = now
			}
		}
	}
}

func TestValidateChecksEveryWindow(t *testing.T) {
	err := profile.Validate(profile.Scheduled(profile.Spec{Name: "linux"}, profile.Capacity{Max: 1}, profile.Schedule{Windows: []profile.Window{
		{}, {From: 25 * time.Hour, Hot: new(-1)}, {},
	}}), time.Time{})
	require.ErrorContains(t, err, "profiles.linux.schedule[1].hot is -1")
	require.ErrorContains(t, err, "profiles.linux.schedule[1].match.time must")
	require.ErrorContains(t, err, "profiles.linux.schedule[2] is a second window with no match")
}

type wrapped struct{ profile.Profile }

func (w wrapped) Unwrap() profile.Profile { return w.Profile }

func TestValidateChecksTheWindowsOfAWrappedSchedule(t *testing.T) {
	inner := profile.Scheduled(profile.Spec{Name: "linux"}, profile.Capacity{Max: 1}, profile.Schedule{Windows: []profile.Window{{}, {}}})
	assert.ErrorContains(t, profile.Validate(wrapped{inner}, time.Time{}), "profiles.linux.schedule[1] is a second window with no match")
}
