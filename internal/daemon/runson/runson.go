// Package runson writes the runs-on line that sends a job to a profile.
package runson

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

// Specs returns each profile of a config once, in order.
func Specs(c pitcrew.Config) (all []profile.Spec) {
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

// Value returns the value of runs-on that sends a job to a profile.
func Value(spec profile.Spec) string {
	labels := spec.AllLabels()
	for i, label := range labels {
		if !bareLabel.MatchString(label) || yamlWord.MatchString(label) {
			labels[i] = strconv.Quote(label)
		}
	}
	return "[" + strings.Join(labels, ", ") + "]"
}

// Added returns the profiles whose runs-on line is not in the earlier config.
func Added(before, after pitcrew.Config) []profile.Spec {
	known := map[string]bool{}
	for _, spec := range Specs(before) {
		known[Value(spec)] = true
	}
	return slices.DeleteFunc(Specs(after), func(spec profile.Spec) bool { return known[Value(spec)] })
}

// Write prints each profile's line, ready to paste into a workflow.
func Write(w io.Writer, all []profile.Spec) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, spec := range all {
		fmt.Fprintf(table, "%s\truns-on: %s\n", spec.Name, Value(spec))
	}
	return table.Flush()
}
