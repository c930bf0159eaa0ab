package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const (
	copiesFile    = "fetched.json"
	copiesVersion = 1
)

// copies holds the last good text of each feed, by its id. It is never changed in place.
type copies map[string]string

type storedCopies struct {
	Version int    `json:"version"`
	Copies  copies `json:"copies"`
}

// readCopies returns what a state directory holds, which may be nothing.
func readCopies(stateDir string) (copies, error) {
	path := filepath.Join(stateDir, copiesFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the last good copies: %w", err)
	}
	var stored storedCopies
	switch err := json.Unmarshal(data, &stored); {
	case stored.Version > copiesVersion:
		return nil, fmt.Errorf("%s has format %d, and this PitCrew reads up to %d", path, stored.Version, copiesVersion)
	case err != nil || stored.Version < 1:
		return nil, fmt.Errorf("%s is damaged", path)
	}
	return stored.Copies, nil
}

// save replaces the state directory's copies atomically.
func (c copies) save(stateDir string) error {
	path := filepath.Join(stateDir, copiesFile)
	if len(c) == 0 {
		return os.RemoveAll(path)
	}
	data, err := json.MarshalIndent(storedCopies{copiesVersion, c}, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(stateDir))
}

// of returns the copies of these feeds alone.
func (c copies) of(feeds []feed) copies {
	kept := copies{}
	for _, f := range feeds {
		if text, ok := c[f.id]; ok {
			kept[f.id] = text
		}
	}
	return kept
}

// with returns the copies with a reading in place of its feed's.
func (c copies) with(r reading) copies {
	next := copies{}
	maps.Copy(next, c)
	next[r.id] = r.text
	return next
}

func (c copies) has(f feed) bool {
	_, ok := c[f.id]
	return ok
}
