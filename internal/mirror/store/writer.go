package store

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
)

// ErrAbandoned means that a blob was given up before the part that a reader waits for was written.
var ErrAbandoned = errors.New("the copy was not completed")

// A Writer fills a new blob. Several goroutines may fill different parts, while readers follow them.
// End it with Commit or Abandon.
type Writer struct {
	store *Store
	key   Key
	size  int64
	file  *TempFile

	mu        sync.Mutex
	checksums []uint32
	written   []bool
	abandoned bool
	// progress is closed and replaced after each change.
	progress chan struct{}
}

func newWriter(s *Store, key Key, file *TempFile, size int64) *Writer {
	blocks := blockCount(size)
	return &Writer{
		store: s, key: key, size: size, file: file,
		checksums: make([]uint32, blocks), written: make([]bool, blocks), progress: make(chan struct{}),
	}
}

// Fill copies the blob's bytes from start up to end. Start is a multiple of [BlockSize], and so is end unless it is
// the blob's size. It returns how far it came, which after an error is where to start again.
func (w *Writer) Fill(source io.Reader, start, end int64) (reached int64, err error) {
	buffer := make([]byte, BlockSize)
	for reached = start; reached < end; {
		block := buffer[:min(BlockSize, end-reached)]
		if _, err := io.ReadFull(source, block); err != nil {
			return reached, err
		}
		if _, err := w.file.WriteAt(block, reached); err != nil {
			return reached, err
		}
		w.markWritten(reached/BlockSize, checksum(block))
		reached += int64(len(block))
	}
	return reached, nil
}

func (w *Writer) markWritten(block int64, sum uint32) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.checksums[block] = sum
	w.written[block] = true
	w.wakeReaders()
}

func (w *Writer) wakeReaders() {
	close(w.progress)
	w.progress = make(chan struct{})
}

// awaitBlocks waits for the first block, and returns the checksums of as many from there on as are written, up to most.
func (w *Writer) awaitBlocks(ctx context.Context, first, most int64) ([]uint32, error) {
	for {
		w.mu.Lock()
		end := first
		for end < min(first+most, int64(len(w.written))) && w.written[end] {
			end++
		}
		abandoned := w.abandoned
		progress := w.progress
		w.mu.Unlock()

		switch {
		case end > first:
			return w.checksums[first:end], nil // they no longer change
		case abandoned:
			return nil, ErrAbandoned
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (w *Writer) newReader() (*Reader, error) {
	file, err := os.Open(w.file.file.Name())
	if err != nil {
		return nil, err
	}
	return &Reader{file: file, path: w.store.blobPath(w.key), size: w.size, checksums: w.awaitBlocks}, nil
}

// Commit keeps a blob whose every part has been filled. The repository is only for reports.
func (w *Writer) Commit(repository string) error {
	footer := encodeFooter(label{Key: w.key, Size: w.size, Repository: repository}, w.checksums)
	if _, err := w.file.WriteAt(footer, w.size); err != nil {
		w.Abandon()
		return err
	}
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	delete(w.store.writing, w.key)
	return w.file.Keep(w.store.blobPath(w.key))
}

// Abandon drops the blob. Its readers fail when they come to a part that was not filled.
func (w *Writer) Abandon() {
	w.store.mu.Lock()
	delete(w.store.writing, w.key)
	w.store.mu.Unlock()
	w.file.Discard()

	w.mu.Lock()
	defer w.mu.Unlock()
	w.abandoned = true
	w.wakeReaders()
}
