package scenario

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// slowBuild is a backend whose image takes a minute to build.
type slowBuild struct{ backend.Backend }

func (b slowBuild) Resolve(ctx context.Context, req backend.ResolveRequest) (backend.Resolved, error) {
	req.Progress("building: step 2 of 5")
	select {
	case <-time.After(time.Minute):
	case <-ctx.Done():
	}
	return b.Backend.Resolve(ctx, req)
}

func TestStatusShowsHowFarTheFirstBuildHasCome(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 1))
		config.Pools[0].Backend = &slowBuild{config.Pools[0].Backend}
		m := w.launch(config)
		pass(time.Second)
		assert.Equal(t, "building: step 2 of 5", m.pool("linux").Detail)
		pass(time.Minute)
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
	})
}
