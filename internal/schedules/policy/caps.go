package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// CapsOwners reports whether [Policy.CheckOwner] can refuse, and so whether schedules need counting.
func (p *Policy) CapsOwners() bool { return p.perOwner > 0 }

// CheckOwner refuses one more schedule for an owner who has reached the cap.
// Others counts the owner's other schedules, those in open pull requests included.
func (p *Policy) CheckOwner(owner string, others int) error {
	if !p.CapsOwners() || others < p.perOwner {
		return nil
	}
	return fmt.Errorf("owner %q has %d scheduled or proposed, and max_schedules_per_owner is %d: delete one, or raise the cap in %s",
		owner, others, p.perOwner, Path)
}

// CheckRate refuses one more pull request if the last hour has reached the cap.
// Opened has the times at which the others were opened, closed ones included, in any order.
func (p *Policy) CheckRate(opened []time.Time, now time.Time) error {
	if p.perHour == 0 {
		return fmt.Errorf("max_pull_requests_per_hour is 0, so nothing can be added or edited: raise it in %s", Path)
	}
	recent := slices.DeleteFunc(slices.Clone(opened), func(at time.Time) bool { return now.Sub(at) >= time.Hour })
	if len(recent) < p.perHour {
		return nil
	}
	slices.SortFunc(recent, time.Time.Compare)
	free := recent[len(recent)-p.perHour].Add(time.Hour)
	return fmt.Errorf("max_pull_requests_per_hour is %d, and the last hour had %d: try again at %s, or raise the cap in %s",
		p.perHour, len(recent), free.UTC().Format("15:04:05 MST"), Path)
}

// Reviewers returns the logins and ORG/TEAM names whose review a change needs. Pass the file as it was and as it
// will be; nil ones are skipped. One version of high or unstated risk is enough, so lowering a tier is reviewed.
func (p *Policy) Reviewers(versions ...*workflow.File) []string {
	for _, f := range versions {
		if f != nil && f.Metadata.RiskTier != low && f.Metadata.RiskTier != medium {
			return slices.Clone(p.reviewers)
		}
	}
	return nil
}
