package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func TestTheJobWithNoLimitThatTakesTheHostsMemoryEnds(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := newSharedHost(w)
		limited := profile.Fixed(profile.Spec{Name: "limited", Resources: profile.Resources{Memory: 8 * gib}}, profile.Capacity{Max: 1})
		m := w.start(h.config(w, limited, upTo("a", 2)))
		names := w.runners("limited", "a", "a")
		h.memory.take(names[0], 8*gib)
		h.memory.take(names[1], 2*gib)
		h.grow(h.memory, 20*time.Second, map[string]int64{names[2]: gib})
		require.Equal(t, map[string]lifecycle.Cause{names[2]: lifecycle.CauseOutOfMemory}, w.ended())
		assert.False(t, h.memory.ranOut)
		assert.Contains(t, m.pool("a").LastFailure.Message, "the host was running out of memory")

		h.memory.take(outsider, h.memory.free())
		pass(time.Minute)
		assert.Len(t, w.ended(), 1, "no job is to blame")
	})
}
