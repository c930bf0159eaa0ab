package textfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Create writes a new file through to the disk, or leaves none. If the path is
// taken, even by a link that leads nowhere, the error matches [fs.ErrExist].
func Create(path, text string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	err = cmp.Or(err, file.Sync(), file.Close())
	if err != nil {
		_ = os.Remove(path) // the first error is the one to report
	}
	return err
}

// CheckFolder reports why a small file cannot be created in a folder. It finds out by trying.
func CheckFolder(dir string) error {
	path := filepath.Join(dir, ".pitcrew-"+rand.Text())
	if err := Create(path, strings.Repeat("\n", 4096), 0o600); err != nil {
		return fmt.Errorf("no file can be created in %s: %w", dir, errors.Unwrap(err))
	}
	return os.Remove(path)
}
