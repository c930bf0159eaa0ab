package mirror

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pitcrew/pitcrew/internal/mirror/store"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// Dir returns the mirror's folder in a state directory.
func Dir(stateDir string) string { return filepath.Join(stateDir, "mirror") }

// A Report is what a mirror holds, and what it has given to jobs since it was last cleared.
type Report struct {
	// Size is in bytes, and includes ActionsSize. Entries counts caches, and Actions the archives of actions.
	Size, Entries, ActionsSize, Actions int64
	// Repositories are sorted by name.
	Repositories []RepositoryReport
}

// A RepositoryReport is one repository's part of a report.
type RepositoryReport struct {
	// Name is OWNER/NAME, or the scope's name where GitHub had not yet told of the job. It is empty for damaged copies.
	Name          string
	Size, Entries int64
	lifecycle.MirrorUse
}

// Inspect reads a mirror's folder, whether or not a manager runs. A missing folder is an empty mirror.
func Inspect(dir string) (Report, error) {
	contents, err := store.Inspect(dir)
	if err != nil {
		return Report{}, err
	}
	uses := readTotals(dir)
	report := Report{Size: contents.Actions.Bytes, ActionsSize: contents.Actions.Bytes, Actions: contents.Actions.Files}
	names := slices.AppendSeq(slices.Collect(maps.Keys(uses)), maps.Keys(contents.Blobs))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		held := contents.Blobs[name]
		report.Size += held.Bytes
		report.Entries += held.Files
		report.Repositories = append(report.Repositories, RepositoryReport{Name: name, Size: held.Bytes, Entries: held.Files, MirrorUse: uses[name]})
	}
	return report, nil
}

// Clear empties a mirror's folder and resets its counts, whether or not a manager runs. Downloads that have begun go on.
func Clear(dir string) (freed int64, err error) {
	freed, err = store.Clear(dir)
	if err != nil {
		return freed, err
	}
	if err := os.Remove(filepath.Join(dir, totalsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return freed, err
	}
	return freed, nil
}
