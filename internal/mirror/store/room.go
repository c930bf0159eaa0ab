package store

import (
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// ErrNoRoom means that even an empty store could not take something.
var ErrNoRoom = errors.New("there is no room within mirror.max_size and min_free_disk")

// recountAfter is how long files that something else has deleted may still be counted.
const recountAfter = time.Minute

// room accounts for a store's bytes. It holds no list of files, and reads the folder when it must evict.
type room struct {
	dir      string
	limits   Limits
	freeDisk func(dir string) (int64, error)

	// kept is the size of the complete files, and reserved the room promised to those being written.
	kept, reserved atomic.Int64
	// unwritten is the part of reserved that the disk still shows as free.
	unwritten atomic.Int64

	// mu is held while room is being found.
	mu      sync.Mutex
	counted time.Time
}

// count reads the folder. The caller holds mu.
func (r *room) count() []file {
	files := listFiles(r.dir)
	r.kept.Store(totalSize(files))
	r.counted = time.Now()
	return files
}

func (r *room) size() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.counted) > recountAfter {
		r.count()
	}
	return r.kept.Load()
}

// shortfall returns how many bytes must go before more can be written, if minFree must stay free.
func (r *room) shortfall(more, minFree int64) (int64, error) {
	free, err := r.freeDisk(r.dir)
	if err != nil {
		return 0, err
	}
	overSize := r.kept.Load() + r.reserved.Load() + more - r.limits.MaxSize
	underFloor := minFree + r.unwritten.Load() + more - free
	return max(overSize, underFloor), nil
}

func (r *room) reserve(bytes int64) error {
	minFree := r.limits.MinFreeNow()
	r.mu.Lock()
	defer r.mu.Unlock()
	short, err := r.shortfall(bytes, minFree)
	if err != nil {
		return err
	}
	if short > 0 || r.counted.IsZero() {
		if err := r.makeRoom(bytes, minFree); err != nil {
			return err
		}
	}
	r.reserved.Add(bytes)
	r.unwritten.Add(bytes)
	return nil
}

// makeRoom evicts nothing unless that makes enough room.
func (r *room) makeRoom(bytes, minFree int64) error {
	files := r.count()
	short, err := r.shortfall(bytes, minFree)
	if err != nil || short <= 0 {
		return err
	}
	kept := r.kept.Load()
	if short > kept {
		return ErrNoRoom
	}
	// A little more goes, so that a full store is not read again for each small blob.
	r.evict(files, max(short, kept/50))
	return nil
}

func (r *room) trim(minFree int64) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	files := r.count()
	short, err := r.shortfall(0, minFree)
	if err != nil {
		return 0
	}
	return r.evict(files, short)
}

// evict removes the least recently used files, until that many bytes have gone.
func (r *room) evict(files []file, bytes int64) (freed int64) {
	slices.SortFunc(files, func(a, b file) int { return a.used.Compare(b.used) })
	for _, f := range files {
		if freed >= bytes {
			break
		}
		if os.Remove(f.path) == nil {
			freed += f.size
		}
	}
	r.kept.Add(-freed)
	return freed
}
