package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A mirrorReport is the output of pitcrew mirror, and its JSON form. Sizes are in bytes.
type mirrorReport struct {
	Dir string `json:"dir"`
	// On and MaxSize are the config file's. They are nil if there is none to read.
	On      *bool  `json:"on"`
	MaxSize *int64 `json:"max_size"`
	// Size includes ActionsSize.
	Size        int64 `json:"size"`
	Caches      int64 `json:"caches"`
	Actions     int64 `json:"actions"`
	ActionsSize int64 `json:"actions_size"`
	// MirrorUse is the sum of the repositories'.
	lifecycle.MirrorUse
	Repositories []mirroredRepository `json:"repositories"`
}

// A mirroredRepository is one repository's caches, and what its jobs have had of the mirror.
type mirroredRepository struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	Caches int64  `json:"caches"`
	lifecycle.MirrorUse
}

// newMirrorReport joins what the disk holds with what a config file says. The file may be nil.
func newMirrorReport(dir string, held mirror.Report, file *config.Document) mirrorReport {
	r := mirrorReport{
		Dir: dir, Size: held.Size, Caches: held.Entries, Actions: held.Actions, ActionsSize: held.ActionsSize,
		Repositories: []mirroredRepository{},
	}
	if file != nil && !file.HasFault("mirror") {
		r.On = new(file.Mirror.On)
		if file.Mirror.On {
			r.MaxSize = new(file.Mirror.MaxSize())
		}
	}
	for _, each := range held.Repositories {
		r.MirrorUse = r.Plus(each.MirrorUse)
		r.Repositories = append(r.Repositories, mirroredRepository{Name: each.Name, Size: each.Size, Caches: each.Entries, MirrorUse: each.MirrorUse})
	}
	return r
}

func (r mirrorReport) text() string {
	const (
		isOff  = "The mirror is off. To keep a copy of the caches and actions that jobs download, write `mirror: on` in the config and restart the manager.\n"
		leftOn = "\nThe mirror is off in the config. `pitcrew mirror clear` frees its space.\n"
	)
	dir := inert.Flat(r.Dir)
	off := r.On != nil && !*r.On
	empty := r.Size == 0 && len(r.Repositories) == 0
	switch {
	case empty && off:
		return isOff
	case empty && r.On == nil:
		return fmt.Sprintf("There is nothing in %s. If that is the wrong place, give the manager's --config. The mirror needs `mirror: on` there.\n", dir)
	case empty:
		return fmt.Sprintf("The mirror in %s is empty. It fills as jobs download caches and actions, up to %s.\n", dir, formatBytes(*r.MaxSize))
	}

	var out strings.Builder
	size := formatBytes(r.Size)
	if r.MaxSize != nil {
		size += " of at most " + formatBytes(*r.MaxSize)
	}
	fmt.Fprintf(&out, "The mirror in %s holds %s: %s (%s) and %s (%s).\n", dir, size,
		plural.Of(r.Caches, "cache"), formatBytes(r.Size-r.ActionsSize), plural.Of(r.Actions, "action"), formatBytes(r.ActionsSize))
	if len(r.Repositories) > 0 {
		out.WriteString("\n")
		r.writeRepositories(&out)
	}
	if off && r.Size > 0 {
		out.WriteString(leftOn)
	}
	return out.String()
}

func (r mirrorReport) writeRepositories(out io.Writer) {
	table := newTable(out)
	fmt.Fprintln(table, "REPOSITORY\tCACHES\tSIZE\tCACHE HITS\tACTION HITS\tSAVED\tDOWNLOADED\tUPLOADED")
	row := func(each mirroredRepository) {
		fmt.Fprintf(table, "%.100s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\n", textOrUnknown(each.Name), each.Caches, formatBytes(each.Size),
			formatHitRate(each.Hits, each.Misses), formatHitRate(each.ActionHits, each.ActionMisses),
			formatBytes(each.HitBytes), formatBytes(each.MissBytes), formatBytes(each.UploadBytes))
	}
	for _, each := range r.Repositories {
		row(each)
	}
	if len(r.Repositories) > 1 {
		row(mirroredRepository{Name: "total", Size: r.Size - r.ActionsSize, Caches: r.Caches, MirrorUse: r.MirrorUse})
	}
	_ = table.Flush() // it writes to memory
}

// formatHitRate rounds down, so that 100% means no miss.
func formatHitRate(hits, misses int64) string {
	all := hits + misses
	if all <= 0 {
		return "-"
	}
	return fmt.Sprintf("%d%% of %d", 100*hits/all, all)
}
