package timing_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/timing"
)

func TestSleepEndsWithItsTimeOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		assert.True(t, timing.Sleep(ctx, time.Second))
		assert.Equal(t, time.Second, time.Since(began))
		assert.False(t, timing.Sleep(ctx, time.Hour))
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestLingerOutlastsItsContextByTheGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		late, release := timing.Linger(ctx, time.Second)
		defer release()
		<-late.Done()
		assert.Equal(t, time.Minute+time.Second, time.Since(began))
	})
}

func TestLatestPassesOverUnsetTimes(t *testing.T) {
	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	assert.Equal(t, noon, timing.Latest(noon.Add(-time.Hour), noon, time.Time{}))
	assert.Zero(t, timing.Latest(time.Time{}, time.Time{}))
}
