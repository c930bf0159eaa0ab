package cli

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/profile"
)

// specs returns each profile of a config once, in order.
func specs(c pitcrew.Config) (all []profile.Spec) {
	for _, pool := range c.Pools {
		if spec := pool.Profile.Spec(); len(all) == 0 || all[len(all)-1].Name != spec.Name {
			all = append(all, spec)
		}
	}
	return all
}

// bareLabel matches what YAML reads as the same text without quotes, but for yamlWord.
var (
	bareLabel = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
	yamlWord  = regexp.MustCompile(`(?i)^(true|false|null)$`)
)

// runsOn returns the value of runs-on that sends a job to a profile.
func runsOn(spec profile.Spec) string {
	labels := spec.AllLabels()
	for i, label := range labels {
		if !bareLabel.MatchString(label) || yamlWord.MatchString(label) {
			labels[i] = strconv.Quote(label)
		}
	}
	return "[" + strings.Join(labels, ", ") + "]"
}

// newRunsOn returns the profiles whose runs-on line is not in the earlier config.
func newRunsOn(before, after pitcrew.Config) []profile.Spec {
	known := map[string]bool{}
	for _, spec := range specs(before) {
		known[runsOn(spec)] = true
	}
	return slices.DeleteFunc(specs(after), func(spec profile.Spec) bool { return known[runsOn(spec)] })
}

// writeRunsOn prints each profile's line, ready to paste into a workflow.
func writeRunsOn(w io.Writer, all []profile.Spec) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, spec := range all {
		fmt.Fprintf(table, "%s\truns-on: %s\n", spec.Name, runsOn(spec))
	}
	return table.Flush()
}
