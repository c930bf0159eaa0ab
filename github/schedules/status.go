package schedules

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	day          = 24 * time.Hour
	defaultDays  = 14
	maxDays      = 90
	defaultGrace = 60 // minutes
	recentRuns   = 10

	idleLimit   = 60 * day // after which GitHub disables a public repository's schedules
	idleWarning = 14 * day

	statusNote = "GitHub does not record which time a run was due, so slots, delays and drops are guesses. " +
		"A run that is later than the schedule's interval is counted for the next slot."
)

// StatusRequest says which schedules to judge, and over what time.
type StatusRequest struct {
	// Target is a repository as "OWNER/NAME", or an organization or user as "OWNER".
	Target string `json:"target"`
	// Workflow picks one schedule of a repository. Empty means all.
	Workflow string `json:"workflow,omitempty"`
	// Days is how far back to look, at most 90. Zero means 14.
	Days int `json:"days,omitempty"`
	// GraceMinutes is how late a run may be before it is overdue. Zero means 60.
	GraceMinutes int `json:"grace_minutes,omitempty"`
}

// StatusResult is sorted by repository and workflow.
type StatusResult struct {
	Schedules []Health  `json:"schedules"`
	Problems  []Problem `json:"problems,omitempty"`
	// Note tells the reader that slots, delays and drops are guesses.
	Note string `json:"note"`
}

// Health is how a schedule has fared. A slot is a time at which it was due.
type Health struct {
	Schedule Schedule `json:"schedule"`
	// Runs are the ten newest scheduled runs of the days asked for, newest first.
	Runs []Run `json:"runs,omitempty"`
	// Slots is nil if they cannot be judged: the schedule is not active, or a Problem says why.
	Slots *Slots `json:"slots,omitempty"`
	// DisablesAt is about when GitHub will disable the schedule if nothing is
	// pushed to its repository, which is public. It is zero unless that is within 14 days.
	DisablesAt time.Time `json:"disables_at,omitzero"`
	// Concerns are what needs attention. A healthy schedule has none.
	Concerns []Concern `json:"concerns,omitempty"`
}

// Status compares schedules with their runs, to tell which are late, dropped,
// failing or disabled. It takes two requests or more for each schedule.
func (c *Client) Status(ctx context.Context, req StatusRequest) (StatusResult, error) {
	span, err := req.span(time.Now())
	if err != nil {
		return StatusResult{}, err
	}
	all, problems, err := survey(ctx, c, req.Target, func(s *snapshot) ([]Health, []Problem, error) {
		files := s.files
		if req.Workflow != "" {
			f, err := s.find(req.Workflow)
			if err != nil {
				return nil, nil, err
			}
			if f.parsed != nil && !f.scheduled() {
				return nil, nil, errUnscheduled(s, f)
			}
			files = []*workflowFile{f}
		}
		all, problems := c.healthOfAll(ctx, s, files, span)
		return all, problems, nil
	})
	if err != nil {
		return StatusResult{}, err
	}
	return StatusResult{Schedules: all, Problems: problems, Note: statusNote}, nil
}

// span checks the request, and returns the time that it asks about.
func (r StatusRequest) span(now time.Time) (span, error) {
	if r.Days < 0 || r.Days > maxDays {
		return span{}, invalidf("cannot look back %d days: give 1 to %d", r.Days, maxDays)
	}
	days := cmp.Or(r.Days, defaultDays)
	if r.GraceMinutes < 0 || r.GraceMinutes > days*24*60 {
		return span{}, invalidf("a grace of %d minutes is not within the %d days to look back", r.GraceMinutes, days)
	}
	if r.Workflow != "" {
		if _, err := parseRepo(r.Target); err != nil {
			return span{}, err
		}
	}
	return span{from: now.Add(-time.Duration(days) * day), now: now, grace: time.Duration(cmp.Or(r.GraceMinutes, defaultGrace)) * time.Minute}, nil
}

// healthOfAll judges those of the files that are scheduled.
func (c *Client) healthOfAll(ctx context.Context, s *snapshot, files []*workflowFile, over span) ([]Health, []Problem) {
	all := make([][]Health, len(files))
	problems := make([][]Problem, len(files))
	var g errgroup.Group
	g.SetLimit(maxInFlight)
	for i, f := range files {
		problems[i] = s.problems(f)
		if !f.scheduled() {
			continue
		}
		g.Go(func() error {
			h, err := c.health(ctx, s, f, over)
			all[i] = []Health{h}
			if err != nil {
				problems[i] = append(problems[i], s.problem(f, err))
			}
			return nil
		})
	}
	_ = g.Wait() // each error became a problem
	return slices.Concat(all...), slices.Concat(problems...)
}

// health judges a scheduled file. With an error, it returns what is known.
func (c *Client) health(ctx context.Context, s *snapshot, f *workflowFile, over span) (Health, error) {
	h := Health{Schedule: s.schedule(f, over.now)}
	if at := s.pushed.Add(idleLimit); s.public && !s.pushed.IsZero() && h.Schedule.State == StateActive {
		// Enabling a workflow starts its 60 days over.
		at = timing.Latest(at, f.listed.GetUpdatedAt().Add(idleLimit))
		if at.Sub(over.now) <= idleWarning {
			h.DisablesAt = at
		}
	}
	err := c.addRuns(ctx, &h, s, f, over)
	h.Concerns = judgeHealth(h)
	return h, err
}

// addRuns fills in what a schedule's runs tell.
func (c *Client) addRuns(ctx context.Context, h *Health, s *snapshot, f *workflowFile, over span) error {
	if f.listed == nil {
		return nil
	}
	runs, truncated, err := c.listRuns(ctx, s.repo, f.listed.GetID(), eventSchedule, over.from)
	if err != nil {
		return err
	}
	h.Runs = runs[:min(len(runs), recentRuns)]
	if len(runs) > 0 {
		h.Schedule.LastRun = &runs[0]
	} else {
		last, err := c.lastRuns(ctx, s, []*workflowFile{f})
		if err != nil {
			return err
		}
		h.Schedule.LastRun = last[f]
	}
	if h.Schedule.State != StateActive || len(f.parsed.Entries) == 0 {
		return nil
	}
	changed, err := c.cronsChanged(ctx, s, f, over.from)
	if err != nil {
		return err
	}
	// GitHub keeps no record of when a workflow was disabled, but enabling it is an update.
	over.from = timing.Latest(over.from, changed, f.listed.GetCreatedAt().Time, f.listed.GetUpdatedAt().Time)
	truncated = truncated && len(runs) > 0 && runs[len(runs)-1].Created.After(over.from)
	if truncated {
		over.from = runs[len(runs)-1].Created
	}
	h.Slots = new(matchSlots(slotsIn(f.parsed.Entries, over), runs, over))
	h.Slots.Truncated = truncated
	return nil
}

// judgeHealth says what needs attention. To be paused or archived is somebody's choice, and no fault.
func judgeHealth(h Health) (out []Concern) {
	add := func(concerns []Concern) { out = append(out, concerns...) }
	switch s := h.Schedule; s.State {
	case StateInactive:
		add(concern(ConcernDisabled, disabledForInactivity))
	case StateFork:
		add(concern(ConcernDisabled, "a fork's schedules start out disabled: resume it if it should run here"))
	case StateUnknown:
		add(unknown(ConcernDisabled, "GitHub does not list it as a workflow: check that Actions is enabled"))
	case StateActive:
		if len(s.Crons) == 0 {
			add(unknown(ConcernNeverFires, "none of its crons can be read"))
		} else if s.NextRun.IsZero() {
			add(concern(ConcernNeverFires, "none of its crons can ever fire"))
		}
		if s.Expired {
			add(concern(ConcernExpired, "it has expired, but is still active"))
		}
	}
	if !h.DisablesAt.IsZero() {
		add(concern(ConcernInactivity, "GitHub may disable it from %s: push to the repository", h.DisablesAt.UTC().Format(time.DateOnly)))
	}
	if last := h.Schedule.LastRun; last != nil {
		add(judgeRun(*last))
	}
	if s := h.Slots; s != nil && s.Overdue > 0 {
		add(concern(ConcernOverdue, "no run yet for %d of its slots, the last at %s", s.Overdue, s.LastMissed.Format("2006-01-02 15:04 MST")))
	}
	if s := h.Slots; s != nil && s.Dropped > 0 {
		add(concern(ConcernDropped, "probably no run for %d of its %d slots", s.Dropped, s.Due))
	}
	return out
}
