package cli

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestStartUpIsOverOnceNothingConnectsOrBoots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stages := []lifecycle.PoolStatus{
			{Health: lifecycle.Health{Condition: lifecycle.Connecting}},
			{Workers: []lifecycle.WorkerStatus{{State: lifecycle.Preparing}}},
			{Workers: []lifecycle.WorkerStatus{{State: lifecycle.Starting}}},
			{Workers: []lifecycle.WorkerStatus{{State: lifecycle.Idle}}},
		}
		var left []int
		onceSettled(t.Context(), func(context.Context) (lifecycle.Status, error) {
			pool := stages[0]
			stages = stages[1:]
			return lifecycle.Status{Pools: []lifecycle.PoolStatus{{}, pool}}, nil
		}, func() { left = append(left, len(stages)) })
		assert.Equal(t, []int{0}, left)
	})
}

func TestAManagerThatStopsFirstNeverSettles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), 10*settleInterval)
		defer stop()
		onceSettled(ctx, func(context.Context) (lifecycle.Status, error) {
			return lifecycle.Status{}, errors.New("stuck")
		}, func() { t.Error("it settled") })
	})
}
