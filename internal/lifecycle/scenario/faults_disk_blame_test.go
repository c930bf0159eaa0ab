package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestAJobThatHasStoppedWritingIsNotBlamedForWhatComesLater(t *testing.T) {
	for name, tc := range map[string]struct {
		left int64
		rest time.Duration
		// next is who takes the rest: 0 for the same job, 1 for its neighbour, 2 for something else.
		next int
	}{
		"something else, hours later":   {1500 * mib, 3 * time.Hour, 2},
		"something else, minutes later": {3 * gib, 3 * time.Minute, 2},
		"its neighbour":                 {1500 * mib, 3 * time.Hour, 1},
		"the job itself":                {1500 * mib, 3 * time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				h := newSharedHost(w)
				h.disk.take(outsider, 90*gib-tc.left)
				w.start(h.config(w, upTo("a", 2)))
				names := append(w.runners("a", "a"), outsider)
				h.grow(h.disk, 80*time.Second, map[string]int64{names[0]: 128 * mib})
				pass(tc.rest)
				require.Empty(t, w.ended())

				h.disk.take(names[0], mib) // its log
				h.grow(h.disk, time.Duration(tc.left/(50*mib))*time.Second, map[string]int64{names[tc.next]: 45 * mib})
				pass(time.Minute)
				want := map[string]lifecycle.Cause{names[tc.next]: lifecycle.CauseOutOfDisk}
				delete(want, outsider)
				assert.Equal(t, want, w.ended())
			})
		})
	}
}

func TestAFastWriterThatStopsAboveMinFreeDiskIsSpared(t *testing.T) {
	for left := 2*gib + 10*mib; left < 3*gib; left += 200 * mib {
		simulate(t, func(t *testing.T, w *world) {
			h := newSharedHost(w)
			h.disk.take(outsider, 90*gib-left)
			w.start(h.config(w, upTo("a", 1)))
			h.grow(h.disk, 5*time.Second, map[string]int64{w.runners("a")[0]: 2 * gib})
			pass(time.Minute)
			assert.Empty(t, w.ended(), "with %d MiB left", left/mib)
		})
	}
}
