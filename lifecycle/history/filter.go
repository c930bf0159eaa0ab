package history

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/text/spelling"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A Filter selects jobs. Its zero value selects the 50 latest.
type Filter struct {
	// Profile, Repository (OWNER/NAME), Result, Tier and Cause must match whole, unless they are empty.
	// Repository and Result ignore case.
	Profile, Repository, Result string
	Tier                        lifecycle.Tier
	Cause                       lifecycle.Cause
	// Name is text that the job's name contains, in any case.
	Name string
	// Workflow is the name of the workflow's file, in any case, with or without its folder and extension.
	// If it starts with OWNER/NAME, as in [ByWorkflow], it means only that repository's file.
	// A ref after the extension, as in ci.yml@main, is ignored.
	Workflow string
	// Branch is a job's Branch or the full name of its ref. Its case matters.
	Branch string
	// Since and Until bound when the job was first seen. Until is left out.
	Since, Until time.Time
	// Page is the Next of the page before, or empty for the first.
	Page string
	// Limit is the most jobs on a page. Zero means 50.
	Limit int
}

var (
	usualResults = []string{"succeeded", "failed", "canceled", github.ResultLapsed}
	// rareResults are the others that a runner can report.
	rareResults = []string{"succeededwithissues", "skipped", "abandoned"}
	// resultAliases are the words of workflows and of GitHub's pages.
	resultAliases = map[string]string{"success": "succeeded", "failure": "failed", "cancelled": "canceled"}

	validRepository = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)
	// invalidRef matches what git check-ref-format refuses.
	invalidRef = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[/.]|/\.|[/.]$|\.lock(/|$)`)
)

// Clean returns a filter that a person typed as history spells it, such as "failed" for "Failure".
// It fails for a value that no job can have. The error starts with that field's name, in lower case.
func (f Filter) Clean() (Filter, error) {
	var fault error
	check := func(field, value string, valid bool, advice string) {
		if value != "" && !valid && fault == nil {
			fault = fmt.Errorf("%s %.60q cannot match any job: %s", field, value, advice)
		}
	}
	f.Profile = strings.TrimSpace(f.Profile)

	f.Repository = strings.TrimSpace(f.Repository)
	check("repository", f.Repository, validRepository.MatchString(f.Repository), "give it as OWNER/NAME")

	f.Result = asCode(f.Result)
	if result, ok := resultAliases[f.Result]; ok {
		f.Result = result
	}
	check("result", f.Result, slices.Contains(slices.Concat(usualResults, rareResults), f.Result), spelling.Hint(f.Result, usualResults))

	tiers := []lifecycle.Tier{lifecycle.TierHot, lifecycle.TierStopped, lifecycle.TierCold}
	f.Tier = asCode(f.Tier)
	check("tier", string(f.Tier), slices.Contains(tiers, f.Tier), spelling.Hint(f.Tier, tiers))

	f.Cause = asCode(f.Cause)
	check("cause", string(f.Cause), slices.Contains(lifecycle.Causes(), f.Cause), spelling.Hint(f.Cause, lifecycle.Causes()))

	f.Workflow = strings.TrimSpace(f.Workflow)
	check("workflow", f.Workflow, len(workflowFiles(f.Workflow)) > 0, "give the name of its file, such as ci.yml, and not the name that GitHub displays")

	f.Branch = strings.TrimSpace(f.Branch)
	check("branch", f.Branch, !invalidRef.MatchString(f.Branch), "it is not a valid branch name; give a full name, such as main")
	return f, fault
}

// asCode spells "Out of memory" as "out_of_memory".
func asCode[T ~string](typed T) T {
	words := strings.Fields(strings.ReplaceAll(string(typed), "-", " "))
	return T(strings.ToLower(strings.Join(words, "_")))
}
