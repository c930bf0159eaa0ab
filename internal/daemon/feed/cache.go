package feed

import (
	"maps"
	"os"
	"path/filepath"

	"github.com/pitcrew/pitcrew/internal/daemon/statefile"
)

const (
	cacheFile    = "fetched.json"
	cacheVersion = 1
)

// A Cache holds the last good text of each feed, by its ID. It is never changed in place.
type Cache map[string]string

type storedCache struct {
	statefile.Format
	Cache Cache `json:"copies"`
}

// ReadCache returns what a state directory holds, which may be nothing.
func ReadCache(stateDir string) (Cache, error) {
	stored, err := statefile.Read[storedCache](filepath.Join(stateDir, cacheFile), cacheVersion)
	return stored.Cache, err
}

// Save replaces the state directory's cache atomically.
func (c Cache) Save(stateDir string) error {
	path := filepath.Join(stateDir, cacheFile)
	if len(c) == 0 {
		return os.RemoveAll(path)
	}
	return statefile.Write(path, storedCache{statefile.Format{Version: cacheVersion}, c})
}

// WorthSaving returns the cache, and also the earlier entries while any feed has none.
// That feed's name may be a typo, which someone corrects during an outage.
func (c Cache) WorthSaving(feeds []Feed, earlier Cache) Cache {
	all := Cache{}
	if len(c) < len(feeds) {
		maps.Copy(all, earlier)
	}
	maps.Copy(all, c)
	return all
}

// Only returns the entries of these feeds.
func (c Cache) Only(feeds []Feed) Cache {
	kept := Cache{}
	for _, f := range feeds {
		if text, ok := c[f.ID]; ok {
			kept[f.ID] = text
		}
	}
	return kept
}

// With returns the cache with a result's text as its feed's entry.
func (c Cache) With(r Result) Cache {
	next := Cache{}
	maps.Copy(next, c)
	next[r.ID] = r.Text
	return next
}

// Has reports whether a feed has an entry.
func (c Cache) Has(f Feed) bool {
	_, ok := c[f.ID]
	return ok
}
