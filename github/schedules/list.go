package schedules

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// ListRequest says where to look, and what to keep. Empty filters keep everything.
type ListRequest struct {
	// Target is a repository as "OWNER/NAME", or an organization or user as "OWNER".
	Target string `json:"target"`
	// Owner keeps the schedules whose "# owner:" names it, in any case, with or without "@".
	Owner string `json:"owner,omitempty"`
	// Tags keeps the schedules that have all of them.
	Tags []string `json:"tags,omitempty"`
	// State is a [State], or "paused" for [StatePaused], or "disabled" for every state that GitHub calls so.
	State State `json:"state,omitempty"`
	// RiskTier is "low", "medium" or "high".
	RiskTier string `json:"risk_tier,omitempty"`
	// Expired keeps only the expired schedules.
	Expired bool `json:"expired,omitempty"`
}

// ListResult is sorted by repository and workflow. No filter hides a problem of a file.
type ListResult struct {
	Schedules []Schedule `json:"schedules"`
	Problems  []Problem  `json:"problems,omitempty"`
}

// List returns the schedules of a repository, an organization or a user.
// It takes about four requests for a repository, however many workflows that has.
func (c *Client) List(ctx context.Context, req ListRequest) (ListResult, error) {
	keep, err := newFilter(req)
	if err != nil {
		return ListResult{}, err
	}
	now := time.Now()
	schedules, problems, err := survey(ctx, c, req.Target, func(s *snapshot) (schedules []Schedule, problems []Problem, _ error) {
		var kept []*workflowFile
		for _, f := range s.files {
			problems = append(problems, s.problems(f)...)
			if f.scheduled() && keep.matches(f.parsed.Metadata, s.state(f), now) {
				kept = append(kept, f)
			}
		}
		last, err := c.lastRuns(ctx, s, kept)
		if err != nil {
			problems = append(problems, Problem{Repository: s.repo.String(), Message: err.Error()})
		}
		for _, f := range kept {
			schedule := s.schedule(f, now)
			schedule.LastRun = last[f]
			schedules = append(schedules, schedule)
		}
		return schedules, problems, nil
	})
	return ListResult{Schedules: schedules, Problems: problems}, err
}

// A filter holds a request's filters, read as the files' comments are.
type filter struct {
	want    workflow.Metadata
	states  []State
	expired bool
}

func newFilter(req ListRequest) (filter, error) {
	f := filter{expired: req.Expired}
	for _, field := range [][2]string{
		{workflow.KeyOwner, req.Owner}, {workflow.KeyRiskTier, req.RiskTier}, {workflow.KeyTags, strings.Join(req.Tags, ",")},
	} {
		if field[1] == "" {
			continue
		}
		if err := f.want.Set(field[0], field[1]); err != nil {
			return filter{}, invalidf("filter: %v", err)
		}
	}
	switch state := State(strings.ToLower(strings.TrimSpace(string(req.State)))); state {
	case "":
	case "paused":
		f.states = []State{StatePaused}
	case "disabled":
		f.states = []State{StatePaused, StateInactive, StateFork}
	case StateActive, StatePaused, StateInactive, StateFork, StateArchived, StateUnknown:
		f.states = []State{state}
	default:
		return filter{}, invalidf("%.40q is not a state: use active, paused, disabled, disabled_inactivity, disabled_fork, archived or unknown", req.State)
	}
	return f, nil
}

func (f filter) matches(meta workflow.Metadata, state State, now time.Time) bool {
	return hasAll(meta.Owners(), f.want.Owners()) && hasAll(meta.Tags, f.want.Tags) &&
		(f.want.RiskTier == "" || f.want.RiskTier == meta.RiskTier) &&
		(f.states == nil || slices.Contains(f.states, state)) &&
		(!f.expired || meta.Expired(now))
}

func hasAll(have, want []string) bool {
	for _, w := range want {
		if !slices.ContainsFunc(have, func(h string) bool { return strings.EqualFold(h, w) }) {
			return false
		}
	}
	return true
}
