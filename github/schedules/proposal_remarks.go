package schedules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/cron"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// remark notes what lint cannot see in the proposed file alone.
func (ch *change) remark(severity Severity, code string, line int, format string, args ...any) {
	ch.findings = append(ch.findings, Finding{File: ch.path(), Line: line, Severity: severity, Code: code, Message: fmt.Sprintf(format, args...)})
}

// remarkOnDraft tells where a new workflow is not what its author may take it for.
func (ch *change) remarkOnDraft(req CreateRequest) {
	f := ch.subject()
	if asked, _ := cron.Parse(req.Cron); asked.String() != f.Entries[0].Cron {
		ch.remark(SeverityNotice, "moved-minute", f.Entries[0].Line,
			"cron %q became %q, as GitHub is busiest on round minutes: ask for the exact minute to keep it", asked, f.Entries[0].Cron)
	}
	written := f.Jobs[0].Steps
	signIn := slices.IndexFunc(written, func(s workflow.Step) bool { return strings.HasPrefix(s.Uses.Text, "azure/login@") })
	if signIn >= 0 {
		ch.remark(SeverityNotice, "needs-az", written[signIn].Line,
			"signing in to Azure needs the az command, which GitHub's runner image for containers lacks: install the Azure CLI in the image of %s", req.Profile)
	}
	written = written[len(written)-len(req.Steps):] // after checkout and sign-in
	for i, step := range req.Steps {
		if slices.ContainsFunc(slices.AppendSeq([]string{step.Run}, maps.Values(step.With)), func(text string) bool { return strings.Contains(text, "${{") }) {
			ch.remark(SeverityNotice, "literal-expression", written[i].Line,
				"${{ stays text, and GitHub will not fill it in: pass a secret by its name, or use a variable such as $GITHUB_SHA")
		}
	}
}

// remarkOnComparisons tells what an edit of the crons does to the jobs that ask which one fired.
// Lint finds a comparison that is left with no entry.
func (ch *change) remarkOnComparisons(before *workflow.File) {
	after := ch.subject()
	for i, now := range after.Comparisons[:min(len(after.Comparisons), len(before.Comparisons))] {
		if was := before.Comparisons[i].Text; was != now.Text {
			ch.remark(SeverityNotice, "moved-comparison", now.Line,
				"github.event.schedule was compared with %q here; the comparison is updated with the cron, so that the same jobs run", was)
		}
	}
	lost := slices.ContainsFunc(before.Entries, func(was workflow.Entry) bool {
		return !slices.ContainsFunc(after.Entries, func(e workflow.Entry) bool { return e.Cron == was.Cron })
	})
	if line := workflow.OpaqueUse(ch.after); lost && line != 0 {
		ch.remark(SeverityWarning, "unchecked-comparison", line, "github.event.schedule is used here, and may depend on the old cron: check that no job is switched off")
	}
}
