package schedules

import (
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/lint"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
)

// LintRequest is a workflow file to check.
type LintRequest struct {
	// File is the file's name or path, for the findings. It is not opened.
	File    string `json:"file"`
	Content []byte `json:"content"`
	// Policy is the content of .github/pitcrew-schedules.yml. Nil means that the repository has none.
	Policy []byte `json:"policy,omitzero"`
	// Public says that the repository is public, which makes self-hosted runners a risk.
	Public bool `json:"public,omitempty"`
	// Now is the time to judge expiry and clock changes from. Zero means the present.
	Now time.Time `json:"now,omitzero"`
}

// LintResult is what [Lint] found.
type LintResult struct {
	// Findings are in the order of their lines.
	Findings []Finding `json:"findings"`
}

// A Finding is one fault of a workflow file, or a remark on a change to it.
type Finding struct {
	File string `json:"file"`
	// Line counts from 1. A fault of the whole file has line 1.
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	// Code names the rule, such as "round-minute". It never changes, but Message may.
	Code string `json:"code"`
	// Message may quote the file, so escape it for wherever it is shown.
	Message string `json:"message"`
}

// A Severity says how much a [Finding] matters.
type Severity string

// The severities. Only a [Proposal] has notices.
const (
	SeverityError   Severity = "error"   // it cannot work as written, or breaks the policy
	SeverityWarning Severity = "warning" // it works, at a risk
	SeverityNotice  Severity = "notice"  // the change is not quite what was typed
)

// Lint checks a workflow file, with no network. A file that cannot be read is a finding, and a workflow
// with no schedule has only those that may hide one, such as a cron in the wrong place.
// The only error is a policy that cannot be read, which is an [ErrInvalid].
func Lint(req LintRequest) (LintResult, error) {
	rules, err := policy.Parse(req.Policy)
	if err != nil {
		return LintResult{}, invalidf("%v", err)
	}
	if req.Now.IsZero() {
		req.Now = time.Now()
	}
	return LintResult{Findings: findings(lint.Input{Name: req.File, Content: req.Content, Policy: rules, Public: req.Public, Now: req.Now})}, nil
}

func findings(in lint.Input) []Finding {
	all := []Finding{}
	for _, f := range lint.Check(in) {
		all = append(all, Finding{File: in.Name, Line: f.Line, Severity: Severity(f.Severity), Code: f.Code, Message: f.Message})
	}
	return all
}
