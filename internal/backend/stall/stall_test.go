package stall_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/stall"
)

// slowPull reports progress for three hours, and then hangs.
type slowPull struct{ backend.Backend }

func (slowPull) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	for minute := 0; minute < 180 && ctx.Err() == nil; minute++ {
		time.Sleep(time.Minute)
		req.Progress("pulling")
	}
	<-ctx.Done()
	return backend.Resolved{}, ctx.Err()
}

func TestAPullGoesOnForAsLongAsItMakesProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var lines int
		_, err := stall.Resolve(t.Context(), slowPull{}, backend.ResolveRequest{Progress: func(string) { lines++ }})
		require.ErrorContains(t, err, "no progress for 10m")
		assert.Equal(t, 3*time.Hour+stall.Timeout, time.Since(start))
		assert.Equal(t, 180, lines)
	})
}
