package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
)

func TestTheMomentBetweenTwoJobsIsNoBreakInBeingFull(t *testing.T) {
	start := time.Unix(1e9, 0)
	at := func(seconds time.Duration) time.Time { return start.Add(seconds * time.Second) }
	var f plan.Fullness
	f.Note(plan.Full, at(0))
	f.Note(plan.HasRoom, at(10))
	assert.Zero(t, f.Since())
	assert.True(t, f.MayHaveQueued(at(15)))
	assert.False(t, f.MayHaveQueued(at(16)))

	f.Note(plan.Full, at(15))
	assert.Equal(t, at(0), f.Since())
	f.Note(plan.HasRoom, at(20))
	f.Note(plan.Full, at(26))
	assert.Equal(t, at(26), f.Since())
	assert.Equal(t, 19*time.Second, f.Total(at(30)))
}
