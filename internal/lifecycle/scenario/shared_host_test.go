package scenario

import (
	"context"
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
