package console_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestFullPoolIsNotGreenAndItsCountIsALowerBound(t *testing.T) {
	f := newFleet(t, "")
	f.change(func(s *lifecycle.Status) error {
		s.Pools = s.Pools[:1]
		p := &s.Pools[0]
		p.Health = lifecycle.Health{Condition: lifecycle.Ready, Reason: lifecycle.ReasonStarting, Detail: "workers are starting"}
		p.Waiting = new(3)
		p.FullSince = s.Time.Add(-205 * time.Second)
		return nil
	})
	assertShows(t, f.read(t, "/"), "Jobs waiting 3+ 1 full pool", "full Busy 6", "Waiting 3+", "Full for 3m25s, so more jobs may be waiting on GitHub.")
	assert.NotContains(t, f.get("/").Body.String(), ` good"`)
}

func TestHandedBackJobsAreSaidToWaitOnGitHub(t *testing.T) {
	f := newFleet(t, "")
	f.change(func(s *lifecycle.Status) error {
		s.Pools[1].FullSince = s.Time.Add(-time.Hour)
		s.Pools[1].HandedBack = true
		return nil
	})
	assertShows(t, f.read(t, "/"), "Jobs waiting 3+", "Stopped 2 Waiting 0 Busy", "Full for 1h0m0s, so its jobs wait on GitHub and keep their place in line.")
}
