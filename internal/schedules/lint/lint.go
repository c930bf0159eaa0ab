// Package lint finds what is wrong or unwise in a scheduled workflow. It does no I/O.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// Severity says whether a finding fails the check.
type Severity string

// An Error cannot work as written, or breaks the policy. A Warning works, at a risk.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Finding is one fault of a workflow.
type Finding struct {
	// Code names the rule, and never changes.
	Code     string
	Severity Severity
	Line     int
	Message  string
}

// Input is a workflow file and what the rules need to know around it.
type Input struct {
	// Name is the file's name or path. It chooses the minute that is suggested for a round one.
	Name    string
	Content []byte
	// Policy is required: a repository with no file has [policy.Default].
	Policy *policy.Policy
	Public bool
	Now    time.Time
}

// Check returns a file's findings in the order of their lines. A workflow with no schedule has only those that may hide one.
func Check(in Input) []Finding {
	f, err := workflow.Parse(in.Content)
	if err != nil {
		fault := &workflow.Error{Line: 1, Message: err.Error()}
		errors.As(err, &fault)
		return []Finding{{"unreadable", Error, fault.Line, fault.Message}}
	}
	if f.ScheduleLine == 0 {
		return problems(f)
	}
	found := slices.Concat(problems(f), metadata(f.Metadata, in.Now), storedKeys(f), permissions(f), runsTooClose(f.Entries, in.Now), comparisons(f))
	found = slices.Concat(found, unknownPermissions(f), pastedInScripts(f))
	name := strings.TrimSuffix(path.Base(in.Name), path.Ext(in.Name))
	for _, entry := range f.Entries {
		found = append(found, timing(entry, name, in.Now)...)
	}
	if in.Public {
		found = append(found, selfHosted(f)...)
	}
	for _, v := range in.Policy.Check(f, in.Now) {
		found = append(found, Finding{v.Code, Error, v.Line, v.Message})
	}
	slices.SortStableFunc(found, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Code, b.Code))
	})
	return slices.Compact(found) // an alias repeats its anchor's findings
}

func warn(code string, line int, format string, args ...any) Finding {
	return Finding{code, Warning, line, fmt.Sprintf(format, args...)}
}

func fail(code string, line int, format string, args ...any) Finding {
	return Finding{code, Error, line, fmt.Sprintf(format, args...)}
}

func problems(f *workflow.File) (found []Finding) {
	for _, p := range f.Problems {
		code := "invalid-metadata"
		switch p.Key {
		case "cron", "timezone", "schedule":
			code = "invalid-" + p.Key
		case workflow.KeyMisplaced, workflow.KeyPasted:
			code = p.Key
		}
		found = append(found, Finding{code, Error, p.Line, p.Message})
	}
	return found
}

func metadata(m workflow.Metadata, now time.Time) (found []Finding) {
	var missing []string
	for _, comment := range [][2]string{
		{workflow.KeyOwner, "ORG/TEAM"}, {workflow.KeyExpires, "YYYY-MM-DD"}, {workflow.KeyRiskTier, "low|medium|high"},
	} {
		if m.Lines[comment[0]] == 0 {
			missing = append(missing, fmt.Sprintf(`"# %s: %s"`, comment[0], comment[1]))
		}
	}
	if len(missing) > 0 {
		found = append(found, warn("missing-metadata", 1, "the schedule lacks metadata: add %s at the top", strings.Join(missing, ", ")))
	}
	if m.Expired(now) {
		found = append(found, fail("expired", m.Lines[workflow.KeyExpires],
			"the schedule expired on %s: set a later date, or delete it", m.Text(workflow.KeyExpires)))
	}
	return found
}
