// Package store keeps the mirror's files on disk, within a size limit and above a floor of free space.
//
// Its folder holds:
//
//	format.json   the format's version
//	blobs/KEY     one cache archive, laid out as footer.go describes
//	actions/…     archives of actions, which package actions writes
//	tmp/          what is being written
//
// A file's modification time is when it was last used. Any file may be deleted at any time.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/statefile"

	"github.com/pitcrew/pitcrew/internal/backend/diskspace"
)

const (
	formatVersion = 1

	formatFile = "format.json"
	blobsDir   = "blobs"
	actionsDir = "actions"
	tempDir    = "tmp"
)

// ErrTooLarge means that a blob is above [Store.MaxBlobSize].
var ErrTooLarge = errors.New("it is larger than half of mirror.max_size")

// A Key names a blob.
type Key string

// KeyOf returns the key of one version of the blob at a place.
func KeyOf(place, etag string, size int64) Key {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", place, etag, size))
	return Key(hex.EncodeToString(sum[:]))
}

// Limits say how much a store may hold.
type Limits struct {
	MaxSize int64
	// MinFree returns the bytes that must stay free on the disk. Nil means none.
	MinFree func() int64
}

// MinFreeNow returns what MinFree does, or zero if that is nil.
func (l Limits) MinFreeNow() int64 {
	if l.MinFree == nil {
		return 0
	}
	return l.MinFree()
}

// A Store is safe for concurrent use. One process at a time may open its folder.
type Store struct {
	dir  string
	room *room

	creating sync.Mutex
	mu       sync.Mutex
	// writing holds the blobs that are not complete yet.
	writing map[Key]*Writer
}

// Open makes the folder if need be, and removes what an earlier process left half written.
func Open(dir string, limits Limits) (*Store, error) {
	if err := checkFormat(dir); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(filepath.Join(dir, tempDir)); err != nil {
		return nil, err
	}
	s := &Store{dir: dir, room: &room{dir: dir, limits: limits, freeDisk: diskspace.Free}, writing: map[Key]*Writer{}}
	return s, s.MakeFolders()
}

// checkFormat refuses a newer format. A damaged format file is no error, as every blob is checked when it is read.
func checkFormat(dir string) error {
	_, err := statefile.Read[statefile.Format](filepath.Join(dir, formatFile), formatVersion)
	if errors.Is(err, statefile.ErrNewer) {
		return err
	}
	return nil
}

// MakeFolders makes whatever of the store's own layout is missing.
func (s *Store) MakeFolders() error {
	for _, name := range []string{blobsDir, actionsDir, tempDir} {
		if err := os.MkdirAll(filepath.Join(s.dir, name), 0o700); err != nil {
			return err
		}
	}
	path := filepath.Join(s.dir, formatFile)
	if format, _ := statefile.Read[statefile.Format](path, formatVersion); format.Version == formatVersion {
		return nil
	}
	return statefile.Write(path, statefile.Format{Version: formatVersion})
}

// ActionsDir is the folder for actions' archives. Its files count towards the limits, and are evicted like blobs.
func (s *Store) ActionsDir() string { return filepath.Join(s.dir, actionsDir) }

// MaxBlobSize is the size of the largest blob. A save needs room for its blocks as well as for the blob.
func (s *Store) MaxBlobSize() int64 { return s.room.limits.MaxSize / 2 }

func (s *Store) blobPath(key Key) string { return filepath.Join(s.dir, blobsDir, string(key)) }

// Get opens a blob, which may still be being written. If there is none, the error is [os.ErrNotExist].
func (s *Store) Get(key Key) (*Reader, error) {
	s.mu.Lock()
	w := s.writing[key]
	if w != nil {
		defer s.mu.Unlock() // the file keeps its name until then
		return w.newReader()
	}
	s.mu.Unlock()

	path := s.blobPath(key)
	r, err := openReader(path, key)
	switch {
	case errors.Is(err, ErrDamaged):
		_ = os.Remove(path) // a new copy replaces it anyway
		return nil, os.ErrNotExist
	case err != nil:
		return nil, err
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // it may have been evicted meanwhile
	return r, nil
}

// Create begins a blob. If the store has it, or it is being written, the error is [os.ErrExist].
func (s *Store) Create(key Key, size int64) (*Writer, error) {
	if size > s.MaxBlobSize() {
		return nil, ErrTooLarge
	}
	// Jobs that miss together must not each evict a blob's worth.
	s.creating.Lock()
	defer s.creating.Unlock()
	if s.has(key) {
		return nil, os.ErrExist
	}
	file, err := s.NewTempFile()
	if err != nil {
		return nil, err
	}
	if err := file.reserve(size + footerRoom(size)); err != nil {
		file.Discard()
		return nil, err
	}
	w := newWriter(s, key, file, size)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writing[key] = w
	return w, nil
}

func (s *Store) has(key Key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := os.Stat(s.blobPath(key))
	return err == nil || s.writing[key] != nil
}

// Size returns the bytes that the store holds, as of the last minute.
func (s *Store) Size() int64 { return s.room.size() }

// Trim evicts the least recently used files until the store is within its limit and
// the disk has that many bytes free, or nothing is left. It returns the bytes evicted.
func (s *Store) Trim(free int64) int64 { return s.room.trim(free) }
