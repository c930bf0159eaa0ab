package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A file is a complete blob, or an action's archive.
type file struct {
	path string
	size int64
	used time.Time
}

func listFiles(dir string) []file {
	return slices.Concat(filesUnder(filepath.Join(dir, blobsDir)), filesUnder(filepath.Join(dir, actionsDir)))
}

// filesUnder leaves out what it cannot read, as any file may be deleted at any time.
func filesUnder(dir string) (files []file) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // see above
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, file{path, info.Size(), info.ModTime()})
		}
		return nil
	})
	return files
}

func totalSize(files []file) (total int64) {
	for _, f := range files {
		total += f.size
	}
	return total
}

// An Amount is a number of files, and their size.
type Amount struct{ Files, Bytes int64 }

// Contents is what a store holds.
type Contents struct {
	// Blobs are by repository. Those that cannot be read have an empty name.
	Blobs   map[string]Amount
	Actions Amount
}

// checkReadable tells a store that this process may not read, or could not understand, from an empty one.
func checkReadable(dir string) error {
	if _, err := os.ReadDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return checkFormat(dir)
}

// Inspect reads a store's folder, which another process may have open.
func Inspect(dir string) (Contents, error) {
	if err := checkReadable(dir); err != nil {
		return Contents{}, err
	}
	actions := filesUnder(filepath.Join(dir, actionsDir))
	contents := Contents{Blobs: map[string]Amount{}, Actions: Amount{int64(len(actions)), totalSize(actions)}}
	for _, f := range filesUnder(filepath.Join(dir, blobsDir)) {
		repository := repositoryOf(f.path)
		sum := contents.Blobs[repository]
		contents.Blobs[repository] = Amount{sum.Files + 1, sum.Bytes + f.size}
	}
	return contents, nil
}

func repositoryOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	label, _ := readLabel(file) // a damaged blob has the zero label
	return label.Repository
}

// Clear removes every complete file from a store's folder, which another process may have open.
// The folders stay, as workers have them mounted.
func Clear(dir string) (freed int64, err error) {
	if err := checkReadable(dir); err != nil {
		return 0, err
	}
	for _, f := range listFiles(dir) {
		if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return freed, err
		}
		freed += f.size
	}
	return freed, nil
}
