package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

const unknown = "?"

var conditionColours = map[lifecycle.Condition]string{
	lifecycle.Ready:    "\x1b[32m", // green
	lifecycle.Withheld: "\x1b[33m", // yellow
	lifecycle.Failing:  "\x1b[31m", // red
}

// report words a status for a terminal: the pools, the budget, warnings, and then failures.
func report(status lifecycle.Status, colour bool) string {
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
		fmt.Fprintln(&warnings, "warning:", plain(warning))
	}
	row("PROFILE", "SCOPE", "BUSY", "IDLE", "STOPPED", "WAITING", "STATE")
	for _, p := range status.Pools {
		name, scope := plain(p.Profile), plain(strings.TrimPrefix(p.Scope, "https://"))
		row(name, scope, count(p, lifecycle.Busy), count(p, lifecycle.Idle), count(p, lifecycle.Stopped), waiting(p), state(p.Health, status.Time, colour))
		if scopes {
			name += " at " + scope
		}
		for _, warning := range p.Warnings {
			fmt.Fprintf(&warnings, "warning: %s: %s\n", name, plain(warning))
		}
		if p.Condition == lifecycle.Failing && p.LastFailure != nil {
			writeFailure(&failures, name, *p.LastFailure, status.Time)
		}
	}
	_ = table.Flush() // a strings.Builder cannot fail

	out.WriteString("\n" + budgetReport(status.Budget))
	if len(status.Budget) > 0 {
		out.WriteString("\n" + guaranteeReport(status.Pools))
	}

	if warnings.Len() > 0 {
		out.WriteString("\n")
	}
	return out.String() + warnings.String() + failures.String()
}

func count(p lifecycle.PoolStatus, state lifecycle.State) string {
	if p.Workers == nil {
		return unknown
	}
	return strconv.Itoa(p.Count(state))
}

func waiting(p lifecycle.PoolStatus) string {
	if p.Waiting == nil {
		return unknown
	}
	return strconv.Itoa(*p.Waiting)
}

func state(h lifecycle.Health, now time.Time, colour bool) string {
	text := plain(string(h.Condition))
	if shade, ok := conditionColours[h.Condition]; ok && colour {
		text = shade + text + "\x1b[0m"
	}
	if h.Detail != "" {
		text += ": " + plain(h.Detail)
	}
	if wait := h.RetryAt.Sub(now); wait > 0 {
		text += fmt.Sprintf(" (retry in %v)", max(wait.Round(time.Second), time.Second))
	}
	return text
}

func writeFailure(w io.Writer, pool string, f lifecycle.Failure, now time.Time) {
	fmt.Fprintf(w, "\n%s: worker %s failed %v ago (%s): %s\n",
		pool, plain(f.Worker), now.Sub(f.Time).Round(time.Second), plain(string(f.Cause)), plain(f.Message))
	for _, line := range f.Output {
		fmt.Fprintln(w, "  |", plain(line))
	}
}
