package scenario

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	mib = int64(1) << 20
	gib = int64(1) << 30
	// outsider stands for all that is not a worker, and caches for the unused ones.
	outsider, caches = "outsider", "caches"
	// measuring is how long it takes to find what a worker has written.
	measuring = 700 * time.Millisecond
)

// A supply is a host's disk or memory, and who has how much of it.
type supply struct {
	mu     sync.Mutex
	size   int64
	used   map[string]int64
	ranOut bool
	reads  int
}

func (s *supply) free() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads++
	return s.left()
}

func (s *supply) left() int64 {
	left := s.size
	for bytes := range maps.Values(s.used) {
		left -= bytes
	}
	return left
}

func (s *supply) take(who string, bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ranOut = s.ranOut || bytes > s.left()
	s.used[who] += min(bytes, s.left())
}

func (s *supply) of(who string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used[who]
}

func (s *supply) release(who string) { s.take(who, -s.of(who)) }

// A sharedHost has 100 GiB of disk and 16 GiB of memory.
type sharedHost struct {
	*backendtest.Memory
	disk, memory *supply
}

func newSharedHost(w *world) *sharedHost {
	return &sharedHost{w.host, &supply{size: 100 * gib, used: map[string]int64{}}, &supply{size: 16 * gib, used: map[string]int64{outsider: gib}}}
}

func (h *sharedHost) Host() string                               { return "the host" }
func (h *sharedHost) FreeDisk(context.Context) (int64, error)    { return h.disk.free(), nil }
func (h *sharedHost) FreeDiskNow(context.Context) (int64, error) { return h.disk.free(), nil }

func (h *sharedHost) DiskUse(_ context.Context, name string) (backend.DiskUse, error) {
	time.Sleep(measuring / 2)
	defer time.Sleep(measuring / 2)
	return backend.DiskUse{Written: h.disk.of(name)}, nil
}

func (h *sharedHost) MemoryUse(_ context.Context, name string) (backend.MemoryUse, error) {
	return backend.MemoryUse{Worker: h.memory.of(name), Free: h.memory.free(), Total: h.memory.size}, nil
}

func (h *sharedHost) DropCaches(_ context.Context, req backend.DropRequest) (int64, error) {
	freed := min(max(req.Free-h.disk.free(), 0), h.disk.of(caches))
	h.disk.take(caches, -freed)
	return freed, nil
}

func (h *sharedHost) Stop(ctx context.Context, name string, grace time.Duration) error {
	time.Sleep(200 * time.Millisecond)
	h.memory.release(name)
	return h.Memory.Stop(ctx, name, grace)
}

func (h *sharedHost) Destroy(ctx context.Context, name string) error {
	err := h.Memory.Destroy(ctx, name)
	time.Sleep(3 * time.Second)
	h.disk.release(name)
	return err
}

// config gives each profile a backend of its own on the host, as differing options do.
func (h *sharedHost) config(w *world, profiles ...profile.Profile) pitcrew.Config {
	config := w.config(profiles...)
	for i := range config.Pools {
		config.Pools[i].Backend = new(*h)
	}
	return config
}

// grow has workers or the outsider take so many bytes a second for a time. A worker stops when it is killed.
func (h *sharedHost) grow(s *supply, d time.Duration, rates map[string]int64) {
	const steps = 10
	for range d / (time.Second / steps) {
		for who, rate := range rates {
			runs := slices.ContainsFunc(h.Workers(), func(w backend.Worker) bool { return w.Name == who && w.Phase == backend.Launched })
			if runs || who == outsider {
				s.take(who, rate/steps)
			}
		}
		pass(time.Second / steps)
	}
}

// runners starts a held job for each label, and returns their workers' names.
func (w *world) runners(labels ...string) (names []string) {
	for _, label := range labels {
		names = append(names, w.busy(label, 1)[0].State().Runner)
	}
	return names
}

// ended returns why each worker that has ended did so.
func (w *world) ended() map[string]lifecycle.Cause {
	ended := map[string]lifecycle.Cause{}
	for _, e := range w.seen(lifecycle.WorkerEnded) {
		if !e.Worker.JobStarted.IsZero() {
			ended[e.Worker.Name] = e.Worker.Cause
		}
	}
	return ended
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
		first.detach()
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
				m.apply(config(tc.after))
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

func TestAHostWithNoJobsIsNotWatched(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		h := newSharedHost(w)
		w.start(h.config(w, linux(profile.Spec{}, profile.Capacity{Max: 2, Hot: 1})))
		job := w.busy("linux", 1)
		job.finish()
		pass(time.Minute)
		require.Len(t, job.in(githubtest.Succeeded), 1)
		reads := func(s *supply) int {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.reads
		}
		disk, memory := reads(h.disk), reads(h.memory)
		pass(10 * time.Minute)
		assert.Equal(t, disk+10, reads(h.disk), "once with each listing")
		assert.Equal(t, memory, reads(h.memory))
	})
}
