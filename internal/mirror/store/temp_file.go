package store

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
)

// A TempFile is being written. The room that it has reserved counts towards the store's limits.
type TempFile struct {
	file *os.File
	room *room

	mu sync.Mutex
	// unwritten is the part of reserved that has not been written yet.
	reserved, unwritten int64
	ended               bool
}

// NewTempFile returns an empty file with no room reserved. End it with Keep or Discard.
func (s *Store) NewTempFile() (*TempFile, error) {
	if err := s.MakeFolders(); err != nil { // the state directory may have been deleted
		return nil, err
	}
	file, err := os.CreateTemp(filepath.Join(s.dir, tempDir), "")
	if err != nil {
		return nil, err
	}
	return &TempFile{file: file, room: s.room}, nil
}

// reserve makes room for more bytes, by evicting files if need be. Otherwise the error is [ErrNoRoom].
func (f *TempFile) reserve(bytes int64) error {
	if err := f.room.reserve(bytes); err != nil {
		return err
	}
	f.reserved += bytes
	f.unwritten += bytes
	return nil
}

// WriteAt first makes room for whatever has not been reserved. If there is none, the error is [ErrNoRoom].
func (f *TempFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.take(int64(len(p))); err != nil {
		return 0, err
	}
	return f.file.WriteAt(p, offset)
}

// take accounts for bytes that are about to be written.
func (f *TempFile) take(bytes int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return os.ErrClosed
	}
	if bytes > f.unwritten {
		if err := f.reserve(bytes - f.unwritten); err != nil {
			return err
		}
	}
	f.unwritten -= bytes
	f.room.unwritten.Add(-bytes)
	return nil
}

// ReadAt reads what has been written.
func (f *TempFile) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Publish syncs the file, and lets any user read it.
func (f *TempFile) Publish() error { return errors.Join(f.file.Chmod(0o644), f.file.Sync()) }

// Keep closes the file and gives it a path in the store, atomically. After an error it is discarded.
func (f *TempFile) Keep(path string) error {
	info, err := f.file.Stat()
	if err == nil {
		err = f.file.Close()
	}
	if err == nil {
		err = os.Rename(f.file.Name(), path)
	}
	if err != nil {
		f.Discard()
		return err
	}
	f.room.kept.Add(info.Size())
	f.release()
	return nil
}

// Discard removes the file.
func (f *TempFile) Discard() {
	_ = f.file.Close()           // it may be closed already
	_ = os.Remove(f.file.Name()) // the next start removes what is left
	f.release()
}

func (f *TempFile) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.ended {
		f.room.reserved.Add(-f.reserved)
		f.room.unwritten.Add(-f.unwritten)
	}
	f.ended = true
}
