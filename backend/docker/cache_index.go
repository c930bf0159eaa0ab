package docker

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/docker/docker/api/types/volume"
)

// A cacheIndex is what this process has learnt about the copies of caches. A volume's labels cannot change, so a
// new process knows only each copy's age.
type cacheIndex struct {
	mu     sync.Mutex
	copies map[string]cacheCopy
}

type cacheCopy struct {
	name    string
	labels  map[string]string
	created string    // RFC 3339
	used    time.Time // when its last worker ended. Zero if unknown
	size    int64
	// measured is set while size is up to date.
	measured bool
	// unused is set for a copy that this process has just made, until its first worker ends or is destroyed.
	unused bool
	// evicted is set for a copy that goes to no more workers, and is removed once none has it.
	evicted bool
}

// warmer orders copies by their last use, then by size, then by age.
func warmer(a, b cacheCopy) int {
	return cmp.Or(b.used.Compare(a.used), cmp.Compare(b.size, a.size), cmp.Compare(a.created, b.created), cmp.Compare(a.name, b.name))
}

// overLimit returns the copies to remove: those already evicted, and those that do not fit in the limit beside
// warmer ones.
func overLimit(warmestFirst []cacheCopy, limit int64) []string {
	var names []string
	for _, c := range warmestFirst {
		if c.evicted || c.size > limit {
			names = append(names, c.name)
		} else {
			limit -= c.size
		}
	}
	return names
}

// warmestFirst returns what is known of some volumes, warmest first.
func (s *cacheIndex) warmestFirst(volumes []*volume.Volume) []cacheCopy {
	s.mu.Lock()
	defer s.mu.Unlock()
	var copies []cacheCopy
	for _, v := range volumes {
		c := s.copies[v.Name]
		c.name = v.Name
		c.labels = v.Labels
		c.created = v.CreatedAt
		copies = append(copies, c)
	}
	slices.SortFunc(copies, warmer)
	return copies
}

func (s *cacheIndex) update(name string, change func(*cacheCopy)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.copies == nil {
		s.copies = map[string]cacheCopy{}
	}
	c := s.copies[name]
	change(&c)
	s.copies[name] = c
}

// markUsed notes that a worker has run to its end on these copies.
func (s *cacheIndex) markUsed(h reservation) {
	for name := range h.Copies {
		s.update(name, func(c *cacheCopy) {
			c.used = time.Now()
			c.measured = false
			c.unused = false
		})
	}
}

// markNew notes which of a reservation's copies were just created.
func (s *cacheIndex) markNew(h reservation, existing []string) {
	for name := range h.Copies {
		if !slices.Contains(existing, name) {
			s.update(name, func(c *cacheCopy) { c.unused = true })
		}
	}
}

// sizeBeforeWorker returns the size that a copy had when its current worker took it. If that is unknown, the size
// now is used from here on.
func (s *cacheIndex) sizeBeforeWorker(name string, now int64) (size int64) {
	s.update(name, func(c *cacheCopy) {
		switch {
		case c.unused:
		case c.measured:
			size = c.size
		default:
			size = now
			c.size = now
			c.measured = true
		}
	})
	return size
}

// evict stops a copy from going to any more workers.
func (s *cacheIndex) evict(name string) {
	s.update(name, func(c *cacheCopy) { c.evicted = true })
}

func (s *cacheIndex) isEvicted(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.copies[name].evicted
}

func (s *cacheIndex) forget(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.copies, name)
}
