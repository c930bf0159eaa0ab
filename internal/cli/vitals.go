package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// diskReport gives the free disk once, or else each amount with its profiles.
func diskReport(pools []lifecycle.PoolStatus) string {
	var amounts []string
	profiles := map[string][]string{}
	for _, p := range pools {
		free := unknown
		if p.FreeDisk != nil {
			free = units.BytesSize(float64(*p.FreeDisk))
		}
		if profiles[free] == nil {
			amounts = append(amounts, free)
		}
		if name := inert.Flat(p.Profile); !slices.Contains(profiles[free], name) {
			profiles[free] = append(profiles[free], name)
		}
	}
	if len(amounts) == 0 {
		amounts = []string{unknown}
	} else if len(amounts) > 1 {
		for i, free := range amounts {
			amounts[i] += " for " + strings.Join(profiles[free], ", ")
		}
	}
	return "Free disk: " + strings.Join(amounts, "; ") + "\n"
}

// exitReport has a line for each profile whose workers have ended in a way worth noticing.
func exitReport(pools []lifecycle.PoolStatus) string {
	notable := []struct {
		cause lifecycle.Cause
		words string
	}{
		{lifecycle.CauseOutOfMemory, "out of memory"},
		{lifecycle.CauseOutOfDisk, "out of disk"},
		{lifecycle.CauseSignal, "by a signal"},
		{lifecycle.CauseOutdated, "with an outdated runner"},
		{lifecycle.CauseLost, "lost"},
		{lifecycle.CauseCrashed, "crashed"},
		{lifecycle.CauseHung, "hung after the job"},
		{lifecycle.CauseStartTimeout, "at start_timeout"},
		{lifecycle.CauseJobTimeout, "at job_timeout"},
	}
	var profiles []string
	exits := map[string]map[lifecycle.Cause]int{}
	for _, p := range pools {
		if exits[p.Profile] == nil {
			profiles, exits[p.Profile] = append(profiles, p.Profile), map[lifecycle.Cause]int{}
		}
		for cause, n := range p.Exits {
			exits[p.Profile][cause] += n
		}
	}
	var rows []string
	for _, profile := range profiles {
		var counts []string
		for _, kind := range notable {
			if n := exits[profile][kind.cause]; n > 0 {
				counts = append(counts, fmt.Sprint(n, " ", kind.words))
			}
		}
		if len(counts) > 0 {
			rows = append(rows, inert.Flat(profile)+"\t"+strings.Join(counts, ", "))
		}
	}
	if len(rows) == 0 {
		return ""
	}
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintf(table, "\nPROFILE\tBAD EXITS SINCE THE MANAGER STARTED\n%s\n", strings.Join(rows, "\n"))
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}
