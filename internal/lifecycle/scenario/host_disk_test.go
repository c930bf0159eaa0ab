package scenario

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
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

func TestTheJobThatFillsTheDiskEndsBeforeItsNeighboursWritesFail(t *testing.T) {
	for name, rate := range map[string]int64{"slowly": 10 * mib, "quickly": 200 * mib, "at the disk's full speed": gib} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				h := newSharedHost(w)
				h.disk.take(caches, 10*gib)
				m := w.start(h.config(w, upTo("a", 2), upTo("b", 2)))
				names := w.runners("a", "a", "b")
				large, steady, filler := names[0], names[1], names[2]
				h.grow(h.disk, 85*time.Second, map[string]int64{large: gib})
				pass(20 * time.Minute)
				require.Empty(t, w.ended())

				h.grow(h.disk, time.Duration(15*gib/rate)*time.Second, map[string]int64{filler: rate, steady: rate / 20})
				pass(time.Minute)
				require.Equal(t, map[string]lifecycle.Cause{filler: lifecycle.CauseOutOfDisk}, w.ended())
				assert.False(t, h.disk.ranOut)
				assert.Zero(t, h.disk.of(caches), "they go first")
				assert.Contains(t, m.pool("b").LastFailure.Message, "this worker was filling it")
				w.serves("b", moment)
			})
		})
	}
}

func TestNoJobEndsIfDroppingCachesMakesRoom(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := newSharedHost(w)
		h.disk.take(caches, 50*gib)
		w.start(h.config(w, upTo("a", 1)))
		h.grow(h.disk, 140*time.Second, map[string]int64{w.runners("a")[0]: gib / 2})
		assert.Empty(t, w.ended())
		assert.False(t, h.disk.ranOut)
		assert.Greater(t, h.disk.of(caches), 20*gib, "no more go than must")
	})
}

func TestUnusedCachesGoWhenAnIdleHostIsBelowItsFloor(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := newSharedHost(w)
		h.disk.take(caches, 10*gib)
		h.disk.take(outsider, 89*gib)
		w.start(h.config(w, upTo("a", 1)))
		w.serves("a", 10*time.Second)
		assert.Equal(t, 9*gib, h.disk.of(caches))
	})
}

func TestJobsThatFillTheDiskTogetherEndOneAtATimeAcrossProfiles(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := newSharedHost(w)
		w.start(h.config(w, upTo("a", 1), upTo("b", 1), upTo("c", 1)))
		names := w.runners("a", "b", "c")
		h.grow(h.disk, 340*time.Second, map[string]int64{names[0]: 100 * mib, names[1]: 110 * mib, names[2]: 100 * mib})
		require.Equal(t, map[string]lifecycle.Cause{names[1]: lifecycle.CauseOutOfDisk}, w.ended())
	})
}

func TestAJobThatTakesTheWholeDiskInOneCallEndsAlsoAfterARestart(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := newSharedHost(w)
		first := w.start(h.config(w, upTo("a", 2)))
		names := w.runners("a", "a")
		h.disk.take(names[0], 70*gib)
		pass(time.Minute)
		first.DetachAndWait()
		w.start(h.config(w, upTo("a", 2)))
		h.disk.take(names[1], 30*gib)
		pass(10 * time.Second)
		require.Equal(t, map[string]lifecycle.Cause{names[1]: lifecycle.CauseOutOfDisk}, w.ended())
	})
}

func TestAHotWorkersJobIsBlamedThoughTheDiskWasFirstReadAfterItBegan(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := newSharedHost(w)
		config := h.config(w, linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		config.Pools[0].Backend = unreadAtRest{h}
		w.start(config)
		pass(time.Hour)
		job := w.queue("linux", 1, held)[0]
		pass(1200 * time.Millisecond) // after the first look, and before a measurement could end
		h.disk.take(job.State().Runner, 100*gib)
		pass(time.Minute)
		require.Equal(t, map[string]lifecycle.Cause{job.State().Runner: lifecycle.CauseOutOfDisk}, w.ended())
	})
}

type unreadAtRest struct{ *sharedHost }

func (unreadAtRest) FreeDisk(context.Context) (int64, error) { return 0, errors.ErrUnsupported }

func TestNoJobEndsWhenSomethingElseFillsTheDisk(t *testing.T) {
	for name, fill := range map[string]func(h *sharedHost, busy string){
		"at once": func(h *sharedHost, _ string) { h.disk.take(outsider, 100*gib) },
		"slowly, while the job writes too": func(h *sharedHost, busy string) {
			h.grow(h.disk, 40*time.Minute, map[string]int64{outsider: 15 * mib, busy: 5 * mib})
		},
		"nearly, and the job writes the rest": func(h *sharedHost, busy string) {
			h.disk.take(outsider, h.disk.free()-1200*mib)
			pass(time.Hour)
			h.grow(h.disk, time.Minute, map[string]int64{busy: 15 * mib})
		},
		"as fast as caches go": func(h *sharedHost, busy string) {
			h.disk.take(caches, 27*gib)
			h.grow(h.disk, 30*time.Minute, map[string]int64{outsider: 16 * mib, busy: 4 * mib})
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				h := newSharedHost(w)
				m := w.start(h.config(w, upTo("a", 2)))
				busy := w.runners("a")[0]
				h.grow(h.disk, 70*time.Second, map[string]int64{busy: gib})
				fill(h, busy)
				pass(time.Hour)
				require.Less(t, h.disk.free(), gib)
				assert.Empty(t, w.ended())
				assert.Equal(t, lifecycle.ReasonLowDisk, m.pool("a").Reason)
			})
		})
	}
}

func TestAHighFloorEndsNoJobAndNorDoesOneThatIsOff(t *testing.T) {
	for floor, written := range map[int64]time.Duration{50 * gib: 95, -1: 110} {
		simulate(t, func(t *testing.T, w *world) {
			h := newSharedHost(w)
			config := h.config(w, upTo("a", 1))
			config.MinFreeDisk = floor
			w.start(config)
			h.grow(h.disk, written*time.Second, map[string]int64{w.runners("a")[0]: gib})
			pass(time.Hour)
			assert.Empty(t, w.ended())
		})
	}
}

func TestResourcesDiskEndsTheJobThatExceedsIt(t *testing.T) {
	limited := profile.Fixed(profile.Spec{Name: "a", Resources: profile.Resources{Disk: 5 * gib}}, profile.Capacity{Max: 3})
	simulate(t, func(t *testing.T, w *world) {
		_, err := pitcrew.New(w.config(limited))
		require.ErrorContains(t, err, "profiles.a.resources.disk is not possible on this backend")

		h := newSharedHost(w)
		h.disk.take(outsider, 50*gib)
		config := h.config(w, limited)
		config.MinFreeDisk = -1
		m := w.start(config)
		names := w.runners("a", "a", "a")
		h.disk.take(names[0], 5*gib)
		h.grow(h.disk, time.Minute, map[string]int64{names[1]: 100 * mib})
		pass(10 * time.Second)
		require.Equal(t, map[string]lifecycle.Cause{names[1]: lifecycle.CauseOutOfDisk}, w.ended())
		assert.Regexp(t, `wrote 5\.[0-4]\d*GiB, and resources.disk is 5GiB`, m.pool("a").LastFailure.Message)

		// The free space does not show this one's writes.
		h.grow(h.disk, 3*time.Minute, map[string]int64{names[2]: 100 * mib, outsider: -100 * mib})
		assert.Equal(t, lifecycle.CauseOutOfDisk, w.ended()[names[2]])
		assert.NotContains(t, w.ended(), names[0])
	})
}

func TestAReloadRaisesARunningJobsDiskLimitAndNeverLowersIt(t *testing.T) {
	for name, tc := range map[string]struct {
		before, after int64
		// ends says whether a job that writes 8 GiB does, if it began before the reload and if it began after.
		ends [2]bool
	}{
		"set":     {0, 5 * gib, [2]bool{false, true}},
		"lowered": {10 * gib, 5 * gib, [2]bool{false, true}},
		"raised":  {5 * gib, 10 * gib, [2]bool{false, false}},
		"removed": {5 * gib, 0, [2]bool{false, false}},
		"too low": {7 * gib, 5 * gib, [2]bool{true, true}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				h := newSharedHost(w)
				config := func(disk int64) pitcrew.Config {
					c := w.config(profile.Fixed(profile.Spec{Name: "a", Resources: profile.Resources{Disk: disk}}, profile.Capacity{Max: 2}))
					c.Pools[0].Backend = h
					return c
				}
				m := w.start(config(tc.before))
				earlier := w.runners("a")[0]
				m.MustApply(config(tc.after))
				later := w.runners("a")[0]
				pass(time.Minute)
				h.disk.take(earlier, 8*gib)
				h.disk.take(later, 8*gib)
				pass(5 * time.Minute)
				ended := w.ended()
				got := [2]bool{ended[earlier] != "", ended[later] != ""}
				assert.Equal(t, tc.ends, got)
			})
		})
	}
}
