package alert

import (
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const lagLimit = 5 * time.Minute

// symptoms returns what is wrong at this moment, each with at least one line of detail.
func symptoms(v view, refused map[string]string) map[subject][]string {
	found := map[subject][]string{}
	if v.lag != nil && *v.lag >= lagLimit {
		found[subject{kind: ForwardingBehind}] = []string{
			fmt.Sprintf("output has waited %v for the OTLP destination: the manager's log says why", v.lag.Round(time.Second)),
		}
	}
	if v.status == nil {
		return found
	}
	for _, p := range v.status.Pools {
		for kind, detail := range poolSymptoms(p, v.now, refused[p.Profile]) {
			if about := (subject{kind, p.Profile}); len(found[about]) < examples && !slices.Contains(found[about], detail) {
				found[about] = append(found[about], detail)
			}
		}
	}
	return found
}

func poolSymptoms(p lifecycle.PoolStatus, now time.Time, refused string) map[Kind]string {
	found := map[Kind]string{}
	if p.Condition == lifecycle.Failing {
		found[ProfileFailing] = p.Scope + ": " + p.Detail
	}
	if withholdsKnownJobs(p) || leavesJobsOnGitHub(p) {
		found[JobsWithheld] = describeWait(p, now)
	}
	if p.Reason == lifecycle.ReasonLowDisk {
		found[DiskLow] = p.Detail
	}
	if refused != "" && p.SpecHash == refused {
		found[RunnerOutdated] = fmt.Sprintf("GitHub refuses the runner in %s: use a newer image", p.Image)
	}
	if at := p.CredentialExpires; !at.IsZero() && at.Sub(now) <= access.ExpiryWarning {
		found[TokenExpiring] = fmt.Sprintf("%s: the token is valid until %s: replace it", p.Scope, at.UTC().Format("2006-01-02 15:04 MST"))
	}
	return found
}

func withholdsKnownJobs(p lifecycle.PoolStatus) bool {
	return p.Condition == lifecycle.Withheld && p.Waiting != nil && *p.Waiting > 0
}

// leavesJobsOnGitHub reports a full pool. One that is failing has an alert of its own.
func leavesJobsOnGitHub(p lifecycle.PoolStatus) bool {
	return p.Full() && p.Condition != lifecycle.Failing
}

func describeWait(p lifecycle.PoolStatus, now time.Time) string {
	text := fmt.Sprintf("%s: %s waiting", p.Scope, waiting.Count(p))
	if p.Condition == lifecycle.Withheld {
		text += ": " + p.Detail
	}
	if p.Full() {
		text += "; " + waiting.OnGitHub(p, now)
	}
	return text
}

// began returns the earliest time from which a fault that is present is known to have lasted.
// A look can fall between two jobs of a full pool, so its own account of that time is used.
func (v view) began(about subject) time.Time {
	began := v.now
	if about.kind != JobsWithheld {
		return began
	}
	for _, p := range v.status.Pools {
		if p.Profile == about.profile && leavesJobsOnGitHub(p) && p.FullSince.Before(began) {
			began = p.FullSince
		}
	}
	return began
}

// onlyFull reports that a profile's jobs are taken to be withheld only because it is full.
func (v view) onlyFull(about subject) bool {
	return about.kind == JobsWithheld && !slices.ContainsFunc(v.status.Pools, func(p lifecycle.PoolStatus) bool {
		return p.Profile == about.profile && (withholdsKnownJobs(p) || p.HandedBack)
	})
}

// hides reports that the view cannot tell whether a fault is gone.
func (v view) hides(about subject) bool {
	switch {
	case about.kind == ForwardingBehind:
		return v.lag == nil
	case v.status == nil || v.status.ShuttingDown:
		return true
	}
	return slices.ContainsFunc(v.status.Pools, func(p lifecycle.PoolStatus) bool {
		return p.Profile == about.profile && poolHides(p, about.kind)
	})
}

// poolHides reports that a pool's status cannot tell whether it has a kind of fault.
// It gives only its first obstacle, so one that is failing may have others behind that.
func poolHides(p lifecycle.PoolStatus, kind Kind) bool {
	switch {
	case p.Condition == lifecycle.Connecting:
		return true
	case p.Condition == lifecycle.Failing && (kind == DiskLow || kind == JobsWithheld):
		return true
	case kind == JobsWithheld:
		return p.Condition == lifecycle.Withheld && p.Waiting == nil
	}
	return kind == RunnerOutdated && p.SpecHash == ""
}

// isLost reports a worker that something else removed, or that died under its job.
// Those that die before any job make their profile fail instead.
func isLost(w lifecycle.WorkerStatus) bool {
	switch w.Cause {
	case lifecycle.CauseLost:
		return true
	case lifecycle.CauseCrashed, lifecycle.CauseOutOfMemory, lifecycle.CauseOutOfDisk, lifecycle.CauseSignal:
		return w.Job.ID != "" || w.Job.Name != "" || !w.JobStarted.IsZero()
	}
	return false
}

func describeWorker(w lifecycle.WorkerStatus) string {
	text := fmt.Sprintf("%s (%s)", w.Name, w.Cause)
	if w.Job.ID != "" {
		text += " running " + describeJob(w.Job)
	}
	if w.Problem != "" {
		text += ": " + clip(w.Problem, lineLimit)
	}
	return text
}

func describeJob(j github.Job) string {
	text := "job " + clip(j.ID, nameLimit)
	if j.Name != "" {
		text += ` "` + clip(j.Name, nameLimit) + `"`
	}
	if j.Repository != "" {
		text += " of " + clip(j.Repository, nameLimit)
	}
	return text
}
