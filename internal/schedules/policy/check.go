package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// A Violation is a place where a workflow breaks the policy.
type Violation struct {
	// Code is policy-metadata, policy-lifetime or policy-step.
	Code    string
	Line    int
	Message string
}

// Check returns what the policy refuses in a workflow, in the order of its lines. A workflow with no schedule passes.
func (p *Policy) Check(f *workflow.File, now time.Time) []Violation {
	if f.ScheduleLine == 0 {
		return nil
	}
	found := slices.Concat(p.checkMetadata(f), p.checkLifetime(f, now), p.checkSteps(f))
	slices.SortStableFunc(found, func(a, b Violation) int { return cmp.Compare(a.Line, b.Line) })
	return found
}

// checkMetadata requires each value that a rule depends on, so that leaving one out is no way round the rule.
func (p *Policy) checkMetadata(f *workflow.File) (found []Violation) {
	require := func(key, example string) {
		if f.Metadata.Text(key) == "" {
			found = append(found, Violation{"policy-metadata", cmp.Or(f.Metadata.Lines[key], 1),
				fmt.Sprintf("the policy needs the schedule's %s, as in \"# %s: %s\"", key, key, example)})
		}
	}
	if p.CapsOwners() {
		require(workflow.KeyOwner, "ORG/TEAM")
	}
	if p.tiers != nil || len(p.reviewers) > 0 {
		require(workflow.KeyRiskTier, low)
	}
	return found
}

func (p *Policy) checkLifetime(f *workflow.File, now time.Time) []Violation {
	latest, limited := p.LatestExpiry(now)
	if expires := f.Metadata.Expires; !limited || (!expires.IsZero() && !expires.After(latest)) {
		return nil
	}
	return []Violation{{"policy-lifetime", cmp.Or(f.Metadata.Lines[workflow.KeyExpires], 1),
		fmt.Sprintf("the policy's max_lifetime is %dd: set expires to %s or earlier", p.maxDays, latest.Add(-time.Second).Format(time.DateOnly))}}
}
