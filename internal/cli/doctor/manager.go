package doctor

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// managerFacts is what the state directory's manager says, and what it has saved.
type managerFacts struct {
	status result[lifecycle.Status]
	saved  statedir.State
}

func askManager(ctx context.Context, stateDir string) managerFacts {
	m := managerFacts{status: withTimeout(ctx, control.Client{StateDir: stateDir}.Status)}
	m.saved, _ = statedir.Read(stateDir) // checkStateDir reports what would stop a manager
	return m
}

func (m managerFacts) absent() bool {
	return errors.Is(m.status.err, control.ErrNoManager) || errors.Is(m.status.err, syscall.ENOTDIR)
}

// unresponsive reports whether there may be a manager that does not answer.
func (m managerFacts) unresponsive() bool { return m.status.err != nil && !m.absent() }

func (m managerFacts) savedSession(scope, set string) string {
	for _, p := range m.saved.Pools {
		if p.Scope == scope && p.ScaleSet == set {
			return scaleset.ParseSaved(p.Listener).Session
		}
	}
	return ""
}

// explainedBy lists, for each reason that a pool fails, the checks whose faults are the likely cause.
var explainedBy = map[admission.Reason][]Check{
	lifecycle.ReasonGitHub:   {Connection, Credentials, Scope, RunnerGroup, Clock, Session},
	lifecycle.ReasonBackend:  {Backend},
	lifecycle.ReasonImage:    {Backend, Limits, Image, Runner},
	lifecycle.ReasonWorker:   {Worker, Daemon},
	lifecycle.ReasonAdmitter: {LockDir},
	lifecycle.ReasonLowDisk:  {Disk},
}

// judgeManager reports what keeps the manager from serving, unless other findings already do.
func judgeManager(m managerFacts, profiles []Profile, others []Finding, now time.Time) (findings []Finding) {
	switch {
	case m.unresponsive():
		return FromError(Manager, Unknown, m.status.err, "check that the manager's process is not suspended")
	case m.absent():
		findings = append(findings, Finding{Check: Manager, Verdict: Warning, Detail: "no manager is running with this state directory", Remedy: "start one with `pitcrew run`"})
	case m.status.value.ShuttingDown:
		return []Finding{{Check: Manager, Verdict: Warning, Detail: "the manager is shutting down, and accepts no new jobs", Remedy: "start it again once it has stopped"}}
	}
	for _, p := range profiles {
		name := p.Spec().Name
		findings = append(findings, withSubject(name, judgeAvailability(m, name, p.Capacity(now).Max)...)...)
	}
	for _, p := range m.status.value.Pools {
		findings = append(findings, withSubject(p.Profile, judgePool(p, others, m.status.value.Time)...)...)
	}
	if findings == nil {
		return []Finding{pass(Manager, "a manager is running")}
	}
	return findings
}

// judgePool reports what blocks a pool, according to the manager.
func judgePool(p lifecycle.PoolStatus, others []Finding, now time.Time) []Finding {
	explains := func(f Finding) bool {
		return f.Verdict == Fault && slices.Contains(explainedBy[p.Reason], f.Check) && f.covers(p.Profile, p.Scope)
	}
	switch {
	case slices.ContainsFunc(others, explains):
	case p.Condition == lifecycle.Failing, p.Reason == lifecycle.ReasonLowDisk:
		return []Finding{{Check: Manager, Verdict: Fault, Detail: "the manager reports: " + p.Detail, Remedy: "run `pitcrew status`, which shows the last failure"}}
	case p.Condition == lifecycle.Withheld && p.Waiting != nil && *p.Waiting > 0:
		detail := "jobs are withheld: " + p.Detail
		if p.Full() {
			detail += "; " + waiting.OnGitHub(p, now)
		}
		return []Finding{{Check: Manager, Verdict: Warning, Detail: detail, Remedy: "run `pitcrew explain`, which shows what they are waiting for"}}
	case p.Full():
		return []Finding{{Check: Manager, Verdict: Warning, Detail: waiting.OnGitHub(p, now), Remedy: "if jobs wait too long, raise the profile's max or the budget"}}
	}
	return nil
}

// judgeAvailability says why a profile takes no jobs although nothing is broken.
func judgeAvailability(m managerFacts, name string, maxWorkers int) []Finding {
	warn := func(detail, remedy string) []Finding {
		return []Finding{{Check: Manager, Verdict: Warning, Detail: detail, Remedy: remedy}}
	}
	switch {
	case m.status.err == nil && !slices.ContainsFunc(m.status.value.Pools, func(p lifecycle.PoolStatus) bool { return p.Profile == name }):
		return warn("the running manager does not serve the profile", "run `pitcrew reload`")
	case slices.Contains(m.saved.Paused, name), m.saved.AllPaused && !slices.Contains(m.saved.Resumed, name):
		return warn("the profile is paused", "run `pitcrew resume`")
	case maxWorkers == 0:
		return warn("max is 0 at this time, so the profile takes no jobs", "raise max, or change the schedule")
	}
	return nil
}
