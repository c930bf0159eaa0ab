package mirror

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/pitcrew/pitcrew/internal/mirror/store"
)

// The most that one worker may have staged. BuildKit sends blocks of 1 MiB.
const (
	maxBlocks = 16 << 10
	maxSaves  = 32
)

var errTooMuchStaged = errors.New("this worker has sent too many blocks that it has not committed")

// staging holds the blocks of a worker's saves until they are committed. Blocks come in any order.
type staging struct {
	committing sync.Mutex

	// mu also guards the saves and their blocks.
	mu    sync.Mutex
	saves map[*link]*stagedSave
	// sent is the size of all blocks so far, committed or not. It is limited, so that one job cannot empty the store.
	sent   int64
	closed bool
}

// A stagedSave has its blocks in one file, in the order of their arrival.
type stagedSave struct {
	file   *store.TempFile
	size   int64
	blocks map[string]*stagedBlock
	// spoiled means that GitHub may hold other bytes than the file does.
	spoiled bool
}

// A stagedBlock is an [io.Writer] that never fails, so that a full disk does not fail a save.
type stagedBlock struct {
	staging *staging
	save    *stagedSave
	extent  byteRange
	written atomic.Int64
	// writeErr is the first failure of a write.
	writeErr atomic.Pointer[error]
	// pending is true until GitHub has answered, and kept if it and the file both have the block.
	pending, kept bool
}

// begin gives a block its place. Room is made only as its bytes come. After an error the block goes straight to GitHub, so its save is dropped.
func (s *staging) begin(files *store.Store, l *link, id string, size int64) (*stagedBlock, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	block, err := s.addBlock(files, l, id, size)
	if err != nil {
		s.saves[l].discard()
		delete(s.saves, l)
		l.closed.Store(true)
	}
	return block, err
}

func (s *staging) addBlock(files *store.Store, l *link, id string, size int64) (*stagedBlock, error) {
	if size < 1 || size > maxPut {
		return nil, errTooLarge
	}
	var blocks int
	for _, save := range s.saves {
		blocks += len(save.blocks)
	}
	isOneTooMany := s.saves[l] == nil && len(s.saves) == maxSaves
	if s.closed || l.closed.Load() || isOneTooMany || blocks >= maxBlocks {
		return nil, errTooMuchStaged
	}
	if s.sent+size > files.MaxBlobSize() {
		return nil, store.ErrTooLarge
	}
	save, err := s.saveOf(files, l)
	if err != nil {
		return nil, err
	}
	// Of two tries at once, either may be the one that GitHub keeps.
	if earlier := save.blocks[id]; earlier != nil && earlier.pending {
		save.spoiled = true
	}
	block := &stagedBlock{staging: s, save: save, extent: byteRange{save.size, save.size + size}, pending: true}
	save.blocks[id] = block
	save.size += size
	s.sent += size
	return block, nil
}

func (s *staging) saveOf(files *store.Store, l *link) (*stagedSave, error) {
	if s.saves[l] != nil {
		return s.saves[l], nil
	}
	file, err := files.NewTempFile()
	if err != nil {
		return nil, err
	}
	if s.saves == nil {
		s.saves = map[*link]*stagedSave{}
	}
	s.saves[l] = &stagedSave{file: file, blocks: map[string]*stagedBlock{}}
	return s.saves[l], nil
}

func (b *stagedBlock) Write(p []byte) (int, error) {
	if b.writeErr.Load() != nil {
		return len(p), nil
	}
	n, err := b.save.file.WriteAt(p, b.extent.start+b.written.Load())
	b.written.Add(int64(n))
	if err != nil {
		b.writeErr.Store(&err)
	}
	return len(p), nil
}

// end records whether GitHub has stored the block. The error is why the file has not.
func (b *stagedBlock) end(stored bool) error {
	b.staging.mu.Lock()
	defer b.staging.mu.Unlock()
	b.pending = false
	b.kept = stored && b.written.Load() == b.extent.length()
	if err := b.writeErr.Load(); err != nil && !errors.Is(*err, os.ErrClosed) {
		return *err
	}
	return nil
}

// take removes a link's save from the staging. It returns nil if there is none, or a block is still on its way.
func (s *staging) take(l *link) *stagedSave {
	s.mu.Lock()
	defer s.mu.Unlock()
	save := s.saves[l]
	delete(s.saves, l)
	l.closed.Store(true)
	if save == nil {
		return nil
	}
	for _, block := range save.blocks {
		if block.pending {
			save.discard()
			return nil
		}
	}
	return save
}

func (s *staging) discardAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, save := range s.saves {
		save.discard()
	}
	clear(s.saves)
}

// join returns the blocks of a save that has been taken, in order. The size is 0 unless it has them all.
func (s *stagedSave) join(ids []string) (content io.Reader, size int64) {
	if s == nil || s.spoiled {
		return nil, 0
	}
	var parts []io.Reader
	for _, id := range ids {
		block := s.blocks[id]
		delete(s.blocks, id) // a list that repeats a block could make a large copy from little
		if block == nil || !block.kept {
			return nil, 0
		}
		parts = append(parts, io.NewSectionReader(s.file, block.extent.start, block.extent.length()))
		size += block.extent.length()
	}
	return io.MultiReader(parts...), size
}

// discard does nothing for a nil save.
func (s *stagedSave) discard() {
	if s != nil {
		s.file.Discard()
	}
}
