// Package statefile reads and writes the daemon's own files in the state directory.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Format is embedded in the content of each JSON file.
type Format struct {
	Version int `json:"version"`
}

func (f Format) version() int { return f.Version }

type versioned interface{ version() int }

// ErrNewer is wrapped by the error for a file whose format this program does not know.
var ErrNewer = errors.New("run the newer PitCrew that wrote it")

// Read returns a JSON file's content, or the zero value if there is no file.
func Read[T versioned](path string, newest int) (T, error) {
	var none T
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return none, nil
	}
	if err != nil {
		return none, err
	}
	var content T
	err = json.Unmarshal(data, &content)
	if content.version() > newest {
		return none, fmt.Errorf("%s has format %d, and this PitCrew reads up to %d: %w", path, content.version(), newest, ErrNewer)
	}
	if err != nil || content.version() < 1 {
		return none, fmt.Errorf("%s is damaged", path)
	}
	return content, nil
}

// Write replaces a JSON file atomically.
func Write[T versioned](path string, content T) error {
	data, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// WritePrivate replaces a file atomically with one that only this user can read, whatever the old one's mode.
func WritePrivate(path string, data []byte) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // what may be left is private too
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
