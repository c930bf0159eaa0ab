package tart

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A folder holds PitCrew's files for one VM or cache. It also serves as their lock.
type folder string

func (f folder) file(name string) string { return filepath.Join(string(f), name) }

// lock takes the folder's lock. If the folder is gone, or goes meanwhile, the error is [fs.ErrNotExist].
func (f folder) lock(ctx context.Context) (unlock func(), err error) {
	dir, err := openLocked(ctx, string(f))
	if err != nil {
		return nil, err
	}
	if !f.isSameAs(dir) {
		unlockAndClose(dir)
		return nil, fs.ErrNotExist
	}
	return func() { unlockAndClose(dir) }, nil
}

// isSameAs reports whether an open folder is still the one at f.
func (f folder) isSameAs(dir *os.File) bool {
	opened, err := dir.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(string(f))
	return err == nil && os.SameFile(opened, current)
}

// createAndLock is lock, but first creates the folder if it is missing.
func (f folder) createAndLock(ctx context.Context) (unlock func(), err error) {
	for {
		if err := os.MkdirAll(string(f), 0o700); err != nil {
			return nil, err
		}
		if unlock, err := f.lock(ctx); !errors.Is(err, fs.ErrNotExist) {
			return unlock, err
		}
	}
}

// openLocked opens a file and waits for its lock. The lock lasts until unlockAndClose, or until the file is closed
// here and in every child process that inherited it.
func openLocked(ctx context.Context, path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := pollUntil(ctx, func() (bool, error) { return tryLock(file, syscall.LOCK_EX) }); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// isLocked reports whether anyone holds a file's lock.
func isLocked(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer unlockAndClose(file)
	free, err := tryLock(file, syscall.LOCK_SH)
	return !free, err
}

func tryLock(file *os.File, kind int) (bool, error) {
	err := syscall.Flock(int(file.Fd()), kind|syscall.LOCK_NB)
	switch {
	case err == nil:
		return true, nil
	case errors.Is(err, syscall.EWOULDBLOCK):
		return false, nil
	default:
		return false, &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
}

// unlockAndClose unlocks before it closes, as a child that is being forked shares the file for a moment.
func unlockAndClose(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	file.Close()
}

// removeIfAbandoned removes the folder if it has no record and nobody is writing one.
func (f folder) removeIfAbandoned() {
	dir, err := os.Open(string(f))
	if err != nil {
		return
	}
	defer unlockAndClose(dir)
	if locked, _ := tryLock(dir, syscall.LOCK_EX); locked && f.isSameAs(dir) && !f.hasRecord() {
		_ = os.RemoveAll(string(f)) // the next listing tries again
	}
}

func (f folder) hasRecord() bool {
	_, err := os.Stat(f.file(recordFile))
	return !errors.Is(err, fs.ErrNotExist)
}
