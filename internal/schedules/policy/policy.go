// Package policy reads a repository's rules for scheduled workflows, and decides what they allow.
// It does no I/O: its callers fetch the file and gather the counts.
package policy

import (
	"fmt"
	"time"
)

// Path is where a repository keeps its policy.
const Path = ".github/pitcrew-schedules.yml"

// DefaultPullRequestsPerHour is the hourly cap unless a policy sets another.
const DefaultPullRequestsPerHour = 10

// The risk tiers, as metadata and the policy name them.
const (
	low    = "low"
	medium = "medium"
	high   = "high"
)

// A kind is a sort of step that a tier may allow.
type kind string

const (
	playbookKind kind = "playbook"
	actionKind   kind = "action"
	shellKind    kind = "shell"
)

// Policy is a repository's rules. Get one from [Parse] or [Default].
type Policy struct {
	// tiers is nil when steps are not restricted. Otherwise it has every tier, and each allows what the one below does.
	tiers     map[string][]kind
	actions   []string
	playbooks map[string]Playbook
	reviewers []string
	// maxDays and perOwner are zero for no limit.
	maxDays  int
	perOwner int
	perHour  int
}

// Default is the policy of a repository that has no file: the hourly cap, and nothing else.
func Default() *Policy {
	return &Policy{perHour: DefaultPullRequestsPerHour}
}

// LatestExpiry is the last [workflow.Metadata.Expires] that the policy allows now, which is the end of a day in UTC.
// It is false if any lifetime is allowed.
func (p *Policy) LatestExpiry(now time.Time) (time.Time, bool) {
	if p.maxDays == 0 {
		return time.Time{}, false
	}
	year, month, day := now.UTC().Date()
	return time.Date(year, month, day+p.maxDays+1, 0, 0, 0, 0, time.UTC), true
}

// Error says why a policy file cannot be used.
type Error struct {
	// Line is 1 if the fault has no line of its own.
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", Path, e.Line, e.Message) }
