package schedules

import (
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// An observation is all that a sweep knows of one schedule.
type observation struct {
	name string
	// file is nil if the workflow is gone or has no schedule any more, and only its issue is left.
	file  *workflow.File
	state State
	// slots is nil if they cannot be judged.
	slots *Slots
	// runs are the latest scheduled and dispatched runs of the default branch, newest first.
	runs      []Run
	runsKnown bool
	// usage is nil if it was not measured.
	usage *usage
	// issue is zero if the schedule has none.
	issue      issue
	issueKnown bool
	deletion   deletionState
}

// A deletionState says how far a proposal to delete a file, as it is now, has come.
type deletionState int

const (
	deletionNone deletionState = iota
	deletionOpen
	deletionDeclined
	deletionUnknown
)

// sweepRules are a [SweepRequest], checked.
type sweepRules struct {
	deleteExpired, catchUp bool
	// price is that of a minute. Its currency is empty if none was stated.
	price workflow.Budget
}

// A sweepPlan is what to say and do about one schedule.
type sweepPlan struct {
	concerns []Concern
	// actions are in the order in which to take them.
	actions []ActionKind
	// text is what the issue is to say.
	text issueText
	// slot is the missed one to catch up. Zero means none.
	slot time.Time
}

// planSweep makes all of a sweep's decisions about one schedule.
func planSweep(o observation, rules sweepRules, now time.Time) sweepPlan {
	var p sweepPlan
	p.text = issueText{file: o.name, caughtUp: o.issue.caughtUp()}
	switch {
	case o.file == nil:
	case spent(o.file, now):
		p.concerns, p.actions = retire(o, rules)
	default:
		p.concerns = slices.Concat(judgeExpiry(o, now), judgeFiring(o), judgeLastRun(o), judgeBudget(o, rules.price))
		if rules.catchUp && o.owesCatchUp(now) {
			p.slot = o.slots.LastMissed
		}
	}
	if o.file != nil {
		p.text.owner = o.file.Metadata.Owner
	}
	if !o.issueKnown {
		return p
	}
	p.text.lines = issueLines(p.concerns, o.issue)
	p.actions = append(p.actions, issueActions(p.concerns, o.issue, p.text)...)
	if !p.slot.IsZero() {
		p.actions = append(p.actions, ActionCatchUp)
	}
	return p
}

func issueActions(concerns []Concern, have issue, want issueText) []ActionKind {
	wrong := slices.ContainsFunc(concerns, func(c Concern) bool { return !c.Unknown })
	switch {
	case !have.open && wrong:
		return []ActionKind{ActionOpenIssue}
	case have.open && len(concerns) == 0:
		return []ActionKind{ActionCloseIssue}
	case have.open && have.body != want.body():
		return []ActionKind{ActionUpdateIssue}
	}
	return nil
}

// shared reports whether a file serves more than its schedule, which disabling or deleting it would stop too.
func shared(f *workflow.File) bool {
	return slices.ContainsFunc(f.Triggers, func(t workflow.Value) bool {
		return t.Text != eventSchedule && t.Text != eventDispatch
	})
}

// spent reports whether a file has expired, and serves nothing but its schedule.
func spent(f *workflow.File, now time.Time) bool { return f.Metadata.Expired(now) && !shared(f) }

// retire deals with a spent file.
func retire(o observation, rules sweepRules) ([]Concern, []ActionKind) {
	const awaitsDeletion = "it has expired, and runs until it is deleted: merge the pull request for that"
	switch {
	case rules.deleteExpired && o.deletion == deletionNone:
		if o.state != StateActive {
			return nil, []ActionKind{ActionProposeDeletion}
		}
		return concern(ConcernExpired, awaitsDeletion), []ActionKind{ActionProposeDeletion}
	case o.state == StateUnknown:
		return unknown(ConcernExpired, "it has expired, and whether GitHub still fires it is unknown"), nil
	case o.state != StateActive:
		return nil, nil
	case !rules.deleteExpired:
		return nil, []ActionKind{ActionDisable}
	case o.deletion == deletionUnknown:
		return unknown(ConcernExpired, "it has expired, and whether its deletion was proposed is unknown"), nil
	case o.deletion == deletionDeclined:
		return concern(ConcernExpired, "it has expired and still runs, and its deletion was declined: give it a later expiry, or pause it"), nil
	}
	return concern(ConcernExpired, awaitsDeletion), nil
}

func judgeExpiry(o observation, now time.Time) []Concern {
	switch {
	case o.unreadable(workflow.KeyExpires):
		return unknown(ConcernExpired, "its expiry cannot be read")
	case o.file.Metadata.Expired(now) && o.state == StateActive:
		return concern(ConcernExpired, "it has expired, but its other triggers would stop too if it were disabled or deleted: remove its schedule, or give it a later expiry")
	}
	return nil
}

func judgeFiring(o observation) []Concern {
	switch {
	case o.state == StateInactive:
		return concern(ConcernDisabled, disabledForInactivity)
	case o.state == StatePaused || o.state == StateFork:
		return nil
	case o.slots == nil || (o.slots.Overdue > 0 && !o.runsKnown):
		return unknown(ConcernOverdue, "it is unknown whether it runs on time")
	case o.missed():
		return concern(ConcernOverdue, "the run due at %s has not started", o.slots.LastMissed.UTC().Format("2006-01-02 15:04 UTC"))
	case o.slots.Due == 0 && o.issue.open && len(o.issue.lines(ConcernOverdue)) > 0:
		return unknown(ConcernOverdue, "no run was due in the period that can be checked")
	}
	return nil
}

// missed reports whether a slot is overdue, and no run since, scheduled or dispatched, has made up for it.
func (o observation) missed() bool {
	return o.slots != nil && o.slots.Overdue > 0 && o.runsKnown &&
		(len(o.runs) == 0 || o.runs[0].Created.Before(o.slots.LastMissed))
}

// owesCatchUp does not go by runs alone, as GitHub lists a dispatched run only after a while.
func (o observation) owesCatchUp(now time.Time) bool {
	return o.file.Metadata.CatchUp && o.file.Dispatch && o.state == StateActive &&
		!o.file.Metadata.Expired(now) && !o.unreadable(workflow.KeyExpires) &&
		o.issueKnown && o.missed() && o.issue.caughtUp().Before(o.slots.LastMissed)
}

// judgeLastRun goes by the newest run that passed or failed. One that was cancelled or skipped, or still runs, proves nothing.
func judgeLastRun(o observation) []Concern {
	if !o.runsKnown {
		return unknown(ConcernFailed, "its runs cannot be read")
	}
	for _, run := range o.runs {
		if failed := judgeRun(run); failed != nil || run.Conclusion == "success" {
			return failed
		}
	}
	if o.issue.open && len(o.issue.lines(ConcernFailed)) > 0 {
		return unknown(ConcernFailed, "no run has passed since it failed")
	}
	return nil
}

func judgeBudget(o observation, price workflow.Budget) []Concern {
	budget := o.file.Metadata.Budget
	switch {
	case o.unreadable(workflow.KeyCostBudget):
		return unknown(ConcernBudget, "its budget cannot be read")
	case budget == nil:
		return nil
	case !priced(*budget, price):
		return unknown(ConcernBudget, "its budget is %s, and no price of a minute in %s was stated", budget, budget.Currency)
	case o.usage == nil:
		return unknown(ConcernBudget, "the time that its jobs took cannot be read")
	}
	cost := o.usage.minutes
	used := fmt.Sprintf("%.0f min", o.usage.minutes)
	if budget.Currency != "" {
		cost *= price.Amount
		used = fmt.Sprintf("%.2f %s (%s)", cost, budget.Currency, used)
	}
	const rounding = 1e-9 // 3 × 0.1 is not above 0.3
	switch {
	case cost <= budget.Amount+rounding:
		return nil
	case budget.PerRun:
		return concern(ConcernBudget, "its last run used %s, and its budget is %s", used, budget)
	case o.usage.estimated:
		used = "an estimated " + used
	}
	return concern(ConcernBudget, "it has used %s this month, and its budget is %s", used, budget)
}

func priced(budget, price workflow.Budget) bool {
	return budget.Currency == "" || budget.Currency == price.Currency
}

func (o observation) unreadable(key string) bool {
	return slices.ContainsFunc(o.file.Problems, func(p workflow.Problem) bool { return p.Key == key })
}
