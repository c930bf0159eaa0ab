package mirror

import (
	"path/filepath"

	"github.com/pitcrew/pitcrew/internal/daemon/statefile"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	totalsFile    = "totals.json"
	totalsVersion = 1
)

// totals are the uses of a mirror, by repository.
type totals map[string]lifecycle.MirrorUse

type storedTotals struct {
	statefile.Format
	Repositories totals `json:"repositories"`
}

// readTotals starts from zero if the file is missing or damaged.
func readTotals(dir string) totals {
	stored, _ := statefile.Read[storedTotals](filepath.Join(dir, totalsFile), totalsVersion)
	if stored.Repositories == nil {
		return totals{}
	}
	return stored.Repositories
}

// addTotals reads the file again each time, as [Clear] may have removed it.
func addTotals(dir string, more totals) error {
	all := readTotals(dir)
	for repository, use := range more {
		all[repository] = all[repository].Plus(use)
	}
	return statefile.Write(filepath.Join(dir, totalsFile), storedTotals{statefile.Format{Version: totalsVersion}, all})
}
