package store

import (
	"os"
	"path/filepath"
	"sync/atomic"
)

// A TempFile is being written. The room that it has reserved counts towards the store's limits.
type TempFile struct {
	*os.File
	room     *room
	reserved atomic.Int64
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
	return &TempFile{File: file, room: s.room}, nil
}

// Reserve makes room for more bytes, by evicting files if need be. Otherwise the error is [ErrNoRoom].
func (f *TempFile) Reserve(bytes int64) error {
	if err := f.room.reserve(bytes); err != nil {
		return err
	}
	f.reserved.Add(bytes)
	return nil
}

// Keep closes the file and gives it a path in the store, atomically. After an error it is discarded.
func (f *TempFile) Keep(path string) error {
	info, err := f.Stat()
	if err == nil {
		err = f.Close()
	}
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		f.Discard()
		return err
	}
	f.room.release(f.reserved.Swap(0), info.Size())
	return nil
}

// Discard removes the file.
func (f *TempFile) Discard() {
	_ = f.Close()           // it may be closed already
	_ = os.Remove(f.Name()) // the next start removes what is left
	f.room.release(f.reserved.Swap(0), 0)
}
