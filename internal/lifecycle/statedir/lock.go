package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/gofrs/flock"
)

// ErrInUse means that another process holds a lock.
var ErrInUse = errors.New("is in use by another manager")

// A Lock is a lock file in a state directory. A file that has been deleted keeps
// nobody out, so its holder must look after it with Intact and Renew.
//
// Any goroutine may call Intact. Calls of Renew and Close must not overlap.
type Lock struct {
	path string
	held atomic.Pointer[lockedFile]
}

type lockedFile struct {
	*flock.Flock
	info fs.FileInfo
}

// TakeLock locks a file in a directory, and makes both if need be.
func TakeLock(dir, name string) (*Lock, error) {
	l := &Lock{path: filepath.Join(dir, name)}
	file, err := lockNew(l.path)
	if err != nil {
		return nil, err
	}
	l.held.Store(file)
	return l, nil
}

func lockNew(path string) (*lockedFile, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make state directory: %w: set state_dir to a folder that this user can write", err)
	}
	lock := flock.New(path)
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock state directory: %w", err)
	}
	if !held {
		holder, _ := os.ReadFile(path) // empty for a moment after it is taken
		return nil, fmt.Errorf("state directory %s %w (%s): stop that one, or give this one its own state_dir", dir, ErrInUse, strings.TrimSpace(string(holder)))
	}
	info, err := lock.Stat()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lock state directory: %w", err), lock.Close())
	}
	// The holder's name is a courtesy, which a full disk may refuse.
	host, _ := os.Hostname()
	_ = os.WriteFile(path, fmt.Appendf(nil, "pid %d on %s\n", os.Getpid(), host), 0o600)
	return &lockedFile{lock, info}, nil
}

// Intact reports whether the locked file is still the one at its path.
func (l *Lock) Intact() bool {
	intact, _ := l.check() // Renew reports the error
	return intact
}

// check is Intact, with the error if it cannot tell.
func (l *Lock) check() (intact bool, err error) {
	info, err := os.Stat(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("lock state directory: %w", err)
	}
	return os.SameFile(info, l.held.Load().info), nil
}

// Renew takes the lock again if its file has been deleted or replaced, and reports whether it did.
func (l *Lock) Renew() (renewed bool, err error) {
	intact, err := l.check()
	if intact || err != nil {
		return false, err
	}
	file, err := lockNew(l.path)
	if err != nil {
		return false, err
	}
	_ = l.held.Swap(file).Close() // it locks nothing any more
	return true, nil
}

// Close lets another process take the lock.
func (l *Lock) Close() error { return l.held.Load().Close() }
