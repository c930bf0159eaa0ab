package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
)

var conditionColours = map[lifecycle.Condition]string{
	lifecycle.Ready:    "\x1b[32m", // green
	lifecycle.Withheld: "\x1b[33m", // yellow
	lifecycle.Failing:  "\x1b[31m", // red
}

// statusReport formats a status for a terminal: the pools, bad exits, the disk, the budget, warnings, and then failures.
func statusReport(status lifecycle.Status, colour bool) string {
	scopes := slices.ContainsFunc(status.Pools, func(p lifecycle.PoolStatus) bool { return p.Scope != status.Pools[0].Scope })
	var out, warnings, failures strings.Builder
	table := newTable(&out)
	row := func(profile, scope string, rest ...string) {
		if scopes {
			profile += "\t" + scope
		}
		fmt.Fprintln(table, profile+"\t"+strings.Join(rest, "\t"))
	}

	if status.ShuttingDown {
		fmt.Fprintln(&warnings, "The manager is shutting down.")
	}
	for _, warning := range status.Warnings {
		fmt.Fprintln(&warnings, "warning:", inert.Flat(warning))
	}
	row("PROFILE", "SCOPE", "BUSY", "IDLE", "STARTING", "STOPPED", "WAITING", "STATE")
	for _, p := range status.Pools {
		name := inert.Flat(p.Profile)
		scope := inert.Flat(shortURL(p.Scope))
		row(name, scope, countCells(p), stateCell(p, status.Time, colour))
		if scopes {
			name += " at " + scope
		}
		for _, warning := range p.Warnings {
			fmt.Fprintf(&warnings, "warning: %s: %s\n", name, inert.Flat(warning))
		}
		if p.Condition == lifecycle.Failing && p.LastFailure != nil {
			writeFailure(&failures, name, *p.LastFailure, status.Time)
		}
	}
	_ = table.Flush() // a strings.Builder cannot fail

	out.WriteString(windowReport(status.Pools))
	out.WriteString(exitReport(status.Pools))
	out.WriteString(keptReport(status.Kept, status.Time))
	out.WriteString("\n" + diskReport(status.Pools))
	out.WriteString("\n" + budgetReport(status.Budget))
	if len(status.Budget) > 0 {
		out.WriteString("\n" + guaranteeReport(status.Pools))
	}

	if warnings.Len() > 0 {
		out.WriteString("\n")
	}
	return out.String() + warnings.String() + failures.String()
}

// windowReport has a line for each profile that is in a window of its schedule.
func windowReport(pools []lifecycle.PoolStatus) string {
	pools = slices.DeleteFunc(slices.Clone(pools), func(p lifecycle.PoolStatus) bool { return p.Window == "" })
	if len(pools) == 0 {
		return ""
	}
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "\nPROFILE\tWINDOW\tMAX\tHOT\tSTOPPED")
	for _, p := range slices.CompactFunc(pools, func(a, b lifecycle.PoolStatus) bool { return a.Profile == b.Profile }) {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\n", inert.Flat(p.Profile), inert.Flat(p.Window), p.Max, p.Hot, p.Stopped)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

const workerHeading = "WORKER\tPROFILE\tSCOPE\tSTATE\tFOR\tSPEC\tJOB"

// workerReport has a line for each worker, and for each pool whose workers are unknown.
func workerReport(status lifecycle.Status) string {
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, workerHeading)
	for _, row := range workerRows(status) {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

func workerRows(status lifecycle.Status) (rows [][]string) {
	for _, p := range status.Pools {
		profile := inert.Flat(p.Profile)
		scope := inert.Flat(shortURL(p.Scope))
		if p.Workers == nil {
			rows = append(rows, []string{unknown, profile, scope, unknown, unknown, unknown, unknown})
		}
		for _, w := range p.Workers {
			spec := "current"
			if p.SpecHash == "" {
				spec = unknown
			} else if w.SpecHash != p.SpecHash {
				spec = "other"
			}
			age := status.Time.Sub(w.Since).Round(time.Second).String()
			rows = append(rows, []string{inert.Flat(w.Name), profile, scope, inert.Flat(string(w.State)), age, spec, cmp.Or(inert.Flat(w.Job.Name), "-")})
		}
	}
	return rows
}

// countCells gives a pool's busy, idle, starting and stopped workers, and its waiting jobs.
func countCells(p lifecycle.PoolStatus) string {
	return cells(
		workerCount(p, lifecycle.Busy),
		workerCount(p, lifecycle.Idle),
		workerCount(p, lifecycle.Preparing, lifecycle.Starting),
		workerCount(p, lifecycle.Stopped),
		waiting.Count(p),
	)
}

func workerCount(p lifecycle.PoolStatus, states ...lifecycle.State) string {
	if p.Workers == nil {
		return unknown
	}
	return strconv.Itoa(p.Count(states...))
}

// stateCell formats a pool's health, and how long it has been full.
func stateCell(p lifecycle.PoolStatus, now time.Time, colour bool) string {
	text := formatHealth(p.Health, p.Full(), now, colour)
	if p.Full() {
		text += "; " + waiting.OnGitHub(p, now)
	}
	return text
}

func formatHealth(h lifecycle.Health, full bool, now time.Time, colour bool) string {
	text := inert.Flat(string(h.Condition))
	shade := conditionColours[h.Condition]
	if full && h.Condition == lifecycle.Ready {
		shade = conditionColours[lifecycle.Withheld]
	}
	if shade != "" && colour {
		text = shade + text + "\x1b[0m"
	}
	if h.Detail != "" {
		text += ": " + inert.Flat(h.Detail)
	}
	if wait := h.RetryAt.Sub(now); wait > 0 {
		text += fmt.Sprintf(" (retry in %v)", max(wait.Round(time.Second), time.Second))
	}
	return text
}

func writeFailure(w io.Writer, pool string, f lifecycle.Failure, now time.Time) {
	fmt.Fprintf(w, "\n%s: worker %s failed %v ago (%s): %s\n",
		pool, inert.Flat(f.Worker), now.Sub(f.Time).Round(time.Second), inert.Flat(string(f.Cause)), inert.Flat(f.Message))
	for _, line := range f.Output {
		fmt.Fprintln(w, "  |", inert.Flat(line))
	}
}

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
		{lifecycle.CauseRefused, "with a job that job_started refused"},
	}
	var profiles []string
	exits := map[string]map[lifecycle.Cause]int{}
	for _, p := range pools {
		if exits[p.Profile] == nil {
			profiles = append(profiles, p.Profile)
			exits[p.Profile] = map[lifecycle.Cause]int{}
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
