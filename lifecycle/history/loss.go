package history

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// openFiles are the files of an open database, by their paths. SQLite goes on writing to one that has been deleted.
type openFiles map[string]fs.FileInfo

func statFiles(path string) *openFiles {
	files := openFiles{}
	for _, suffix := range fileSuffixes {
		if info, err := os.Stat(path + suffix); err == nil {
			files[path+suffix] = info
		}
	}
	return &files
}

// lost reports whether an open file has been deleted, or another has taken its path.
func (f openFiles) lost(path string) bool {
	open, known := f[path]
	info, err := os.Stat(path)
	return known && (errors.Is(err, fs.ErrNotExist) || (err == nil && !os.SameFile(open, info)))
}

func (s *Store) anyFileLost() bool {
	files := s.files.Load()
	if files == nil {
		return false
	}
	for path := range *files {
		if files.lost(path) {
			return true
		}
	}
	return false
}

// CheckFiles has the database made again if it has been deleted. A store sees to that before each write,
// so this is for one at rest. It returns when the database was last found deleted or replaced, or the zero time.
func (s *Store) CheckFiles() (lastLoss time.Time) {
	if s.anyFileLost() {
		signal(s.writeNow)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastLoss
}

// dropLostFiles closes a database that is no longer the one at its path.
func (w *writer) dropLostFiles() {
	if !w.anyFileLost() {
		return
	}
	files := w.files.Load()
	databaseLost := files.lost(w.path)
	if databaseLost {
		// Its log would be applied to whatever database is there next. While it is open, no other file can pass for it.
		for path := range *files {
			if !files.lost(path) {
				_ = os.Remove(path) // opening the next one reports what is still in the way
			}
		}
	}
	// If only the log was deleted, closing folds it into the database.
	_ = w.reconnect()
	_ = w.disconnect()
	_ = w.reconnect() // a reader may have opened the old files meanwhile
	if databaseLost {
		w.mu.Lock()
		w.lastLoss = time.Now()
		w.mu.Unlock()
		w.opts.Logger.Warn("history was deleted or replaced, and is opened again", "file", w.path)
	}
}
