package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/cli/calibrate"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/profile"
)

// text formats a calibration. The diff comes last, so that patch and git apply take the whole of it.
func (c calibration) text() string {
	if len(c.Profiles) == 0 {
		return "No job ended in that period. Run some workflows, or give an earlier --since.\n"
	}
	var out strings.Builder
	for _, f := range c.Profiles {
		writeFinding(&out, f)
	}
	if c.Budget != nil {
		writeBudgetFinding(&out, *c.Budget, c.hasConfig)
	}
	return out.String() + c.nextStep()
}

func (c calibration) nextStep() string {
	switch {
	case c.Diff != "":
		return "The config is unchanged. To apply these changes, pipe this whole output to `patch FILE`, and then run `pitcrew reload`.\n\n" + c.Diff
	case slices.ContainsFunc(c.Profiles, func(f calibrate.Finding) bool { return f.Changes() }):
		return "There is no diff. Make the changes above by hand.\n"
	}
	return "No changes to suggest.\n"
}

func writeFinding(w io.Writer, f calibrate.Finding) {
	if f.Jobs == 0 {
		fmt.Fprintf(w, "Profile %s: no jobs; a proposal needs at least %d\n\n", inert.Flat(f.Profile), calibrate.MinJobs)
		return
	}
	fmt.Fprintf(w, "Profile %s: %s, %d out of memory, %d throttled\n", inert.Flat(f.Profile), plural.Of(f.Jobs, "job"), f.OutOfMemory, f.Throttled)
	table := newTable(w)
	fmt.Fprintln(table, "  EACH JOB'S\tJOBS\tP50\tP95\tMAX\tLIMIT\tCHARGED")
	row := func(name, q string, s *calibrate.Spread) {
		figures := "0" + strings.Repeat("\t"+unknown, 3)
		if s != nil {
			figures = fmt.Sprintf("%d\t%s\t%s\t%s", s.Jobs, formatMeasured(q, s.P50), formatMeasured(q, s.P95), formatMeasured(q, s.Max))
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", name, figures, formatLimit(q, f.Of(q).Limit), formatLimit(q, f.Of(q).Charged))
	}
	row("mean cpus", profile.CPUs, f.MeanCPUs)
	row("peak cpus", profile.CPUs, f.PeakCPUs)
	row("peak memory", profile.Memory, f.PeakMemory)
	_ = table.Flush() // a strings.Builder cannot fail
	if f.Unmeasured > 0 {
		fmt.Fprintf(w, "  Not measured: %s. Samples are taken every 5s, and some backends take none.\n", plural.Of(f.Unmeasured, "job"))
	}

	for _, q := range []string{profile.CPUs, profile.Memory} {
		p := f.Of(q)
		verdict := "no proposal"
		from := formatLimit(q, p.Limit)
		to := formatLimit(q, p.Proposed)
		if p.Proposed != nil && from == to {
			verdict = "keep " + from
		} else if p.Proposed != nil {
			verdict = from + " -> " + to
		}
		fmt.Fprintf(w, "  resources.%s: %s, from %s\n", q, verdict, plural.Of(p.Jobs, "job"))
		writeLines(w, "    ", p.Reasons)
	}
	if f.Changes() && f.Locked != "" {
		fmt.Fprintln(w, "  Not in the diff:", inert.Flat(f.Locked))
	}
	fmt.Fprintln(w)
}

func writeBudgetFinding(w io.Writer, b calibrate.Budget, hasConfig bool) {
	current := cmp.Or(b.Current.String(), "none")
	switch {
	case !hasConfig:
		current = unknown
	case b.Auto:
		current = "auto"
	}
	fmt.Fprintf(w, "Budget: %s\n  The host has: %s\n", current, cmp.Or(b.Host.String(), unknown))
	fmt.Fprintf(w, "  Peak demand of %s, at the proposed sizes: %s\n", plural.Of(b.Jobs, "job"), cmp.Or(b.Busiest.String(), unknown))
	fmt.Fprintf(w, "  admission.budget: %s\n", cmp.Or(b.Proposed.String(), "no proposal"))
	writeLines(w, "    ", strings.Split(b.Reason, "; "))
	fmt.Fprintln(w)
}

func formatMeasured(quantity string, n float64) string {
	return formatAmount(quantity, math.Round(n*1000)/1000)
}

func formatLimit(quantity string, n *float64) string {
	if n == nil {
		return "none"
	}
	return calibrate.Spell(quantity, *n)
}
