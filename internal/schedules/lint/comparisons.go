package lint

import (
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// comparisons finds the tests of github.event.schedule that no entry can meet. GitHub compares texts, ignoring only case.
func comparisons(f *workflow.File) (found []Finding) {
	called := slices.ContainsFunc(f.Triggers, func(t workflow.Value) bool { return t.Text == "workflow_call" })
	unread := slices.ContainsFunc(f.Problems, func(p workflow.Problem) bool { return p.Key == "cron" || p.Key == "timezone" })
	if called || unread {
		return nil // the cron may be a caller's, or that of an entry that cannot be read
	}
	for _, c := range f.Comparisons {
		if !slices.ContainsFunc(f.Entries, func(e workflow.Entry) bool { return strings.EqualFold(e.Cron, c.Text) }) {
			found = append(found, warn("unmatched-comparison", c.Line,
				"github.event.schedule is compared with %.80q, which no entry has, so they are never equal: copy a cron exactly", c.Text))
		}
	}
	return found
}
