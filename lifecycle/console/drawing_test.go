package console

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

func TestWeekFollowsTheWallClockWhenItChanges(t *testing.T) {
	for _, c := range []struct {
		zone, today string
		hours       float64
		want        []string
	}{
		{"Asia/Kathmandu", "2026-06-01", 168, []string{"00:00 to 08:07", "08:07 to 19:00", "19:00 to 24:00"}},
		{"Europe/Paris", "2026-03-29", 167, []string{"00:00 to 02:00", "03:00 to 08:07", "08:07 to 19:00", "19:00 to 24:00"}},
		{"Europe/Paris", "2026-10-25", 169, []string{"00:00 to 03:00", "02:00 to 08:07", "08:07 to 19:00", "19:00 to 24:00"}},
		{"America/Santiago", "2026-09-06", 167, []string{"01:00 to 08:07", "08:07 to 19:00", "19:00 to 24:00"}},
	} {
		zone, err := time.LoadLocation(c.zone)
		require.NoError(t, err)
		noon, err := time.ParseInLocation(time.DateTime, c.today+" 12:00:00", zone)
		require.NoError(t, err)
		w := newWeek(profile.Scheduled(profile.Spec{}, profile.Capacity{Max: 3, Hot: 2, Stopped: 1}, profile.Schedule{
			Location: zone, Windows: []profile.Window{{Name: "office", From: 8*time.Hour + 7*time.Minute, To: 19 * time.Hour}},
		}), 2, noon)

		var got []string
		for _, p := range w.Days[0].Bar.Parts {
			got = append(got, p.Text)
		}
		assert.Equal(t, c.want, got, c.zone)
		assert.InDelta(t, 3*c.hours, w.HotHours, 1e-6, "hot at both scopes, within max")
		assert.InDelta(t, 2*c.hours, w.StoppedHours, 1e-6)
	}
}

func TestCurveBreaksWhereNothingIsKnownAndKeepsItsPeaks(t *testing.T) {
	at := func(seconds, value float64) point {
		return point{time.Unix(0, int64(seconds*1e9)), value}
	}
	c := plot(chart{}, []point{at(0, 1), at(0.1, 4), at(0.2, 1), at(5, 2), at(10, math.NaN()), at(15, 1), at(600, 0)}, 4, time.Minute, rounded, time.TimeOnly)
	assert.Equal(t, "M0,0.0 5,50.0 h0M15,75.0 h0M600,100.0 h0", c.Curve)
	assert.Equal(t, "Peak 4 of 4", c.Summary)

	assert.Equal(t, "Unknown", plot(chart{}, []point{at(0, math.NaN())}, 0, time.Minute, rounded, time.TimeOnly).Summary)
}

func TestPlainTextHasNoEscapes(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\tok":                          "red\tok",
		"\x1b]8;;https://x.example\x1b\\link\x1b]8;;\x1b\\": "link",
		"\x1b]0;title\a\x1bc\u009b2Jtext":                   "text",
		"10%\r20%\x00\x08\x1b":                              "10% 20%",
		"a\u202eb\u2066 é 日本 \xff":                          "ab é 日本 \ufffd",
	} {
		assert.Equal(t, want, inert.Line(text))
	}
}

func TestDurationsRoundIntoTheNextUnit(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0s", 1234 * time.Microsecond: "1ms", 1250 * time.Millisecond: "1.3s",
		59960 * time.Millisecond: "1m 00s", time.Hour - time.Millisecond: "1h 00m", 50*time.Hour + time.Minute: "50h 01m",
	} {
		assert.Equal(t, want, duration(d))
	}
}

func TestOnlyTheScopesHostIsLinked(t *testing.T) {
	for address, linked := range map[string]bool{
		"https://github.example/acme/app/actions/runs/1": true,
		"https://github.example.other.example/":          false,
		"https://github.example@other.example/":          false,
		"javascript:alert(1)":                            false,
	} {
		assert.Equal(t, linked, runLink(history.Job{Scope: "https://github.example/acme", URL: address}) != "", address)
	}
}
