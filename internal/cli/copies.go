package cli

import (
	"maps"
	"os"
	"path/filepath"
)

const (
	copiesFile    = "fetched.json"
	copiesVersion = 1
)

// copies holds the last good text of each feed, by its id. It is never changed in place.
type copies map[string]string

type storedCopies struct {
	format
	Copies copies `json:"copies"`
}

// readCopies returns what a state directory holds, which may be nothing.
func readCopies(stateDir string) (copies, error) {
	stored, err := readStored[storedCopies](filepath.Join(stateDir, copiesFile), copiesVersion)
	return stored.Copies, err
}

// save replaces the state directory's copies atomically.
func (c copies) save(stateDir string) error {
	path := filepath.Join(stateDir, copiesFile)
	if len(c) == 0 {
		return os.RemoveAll(path)
	}
	return writeStored(path, storedCopies{format{copiesVersion}, c})
}

// worthSaving returns the copies, with the earlier ones too for as long as a feed
// has none: its name may be a slip, which is put right during an outage.
func (c copies) worthSaving(feeds []feed, earlier copies) copies {
	all := copies{}
	if len(c) < len(feeds) {
		maps.Copy(all, earlier)
	}
	maps.Copy(all, c)
	return all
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
