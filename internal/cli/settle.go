package cli

import (
	"context"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// settleInterval is how often a manager is asked whether its start-up is over.
const settleInterval = time.Second

// onceSettled calls then when a manager's start-up is over, unless ctx ends first.
func onceSettled(ctx context.Context, status func(context.Context) (lifecycle.Status, error), then func()) {
	for timing.Sleep(ctx, settleInterval) {
		if s, err := status(ctx); err == nil && !slices.ContainsFunc(s.Pools, startingUp) {
			then()
			return
		}
	}
}

func startingUp(p lifecycle.PoolStatus) bool {
	return p.Condition == lifecycle.Connecting || p.Count(lifecycle.Preparing)+p.Count(lifecycle.Starting) > 0
}
