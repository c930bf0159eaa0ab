package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// A format is embedded in what the command keeps in the state directory.
type format struct {
	Version int `json:"version"`
}

func (f format) version() int { return f.Version }

var errNewer = errors.New("run the newer PitCrew that wrote it")

// readStored returns a file's content, or the zero value if there is no file.
func readStored[T interface{ version() int }](path string, newest int) (none T, _ error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return none, nil
	} else if err != nil {
		return none, err
	}
	var stored T
	switch err := json.Unmarshal(data, &stored); {
	case stored.version() > newest:
		return none, fmt.Errorf("%s has format %d, and this PitCrew reads up to %d: %w", path, stored.version(), newest, errNewer)
	case err != nil || stored.version() < 1:
		return none, fmt.Errorf("%s is damaged", path)
	}
	return stored, nil
}

// writeStored replaces a file atomically.
func writeStored[T interface{ version() int }](path string, content T) error {
	data, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
