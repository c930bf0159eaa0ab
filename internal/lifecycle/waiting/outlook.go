package waiting

import (
	"fmt"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// Until says what ends a wait. It is empty for no reason, and for one of a newer manager.
func Until(reason admission.Reason, p lifecycle.PoolStatus) string {
	return map[admission.Reason]string{
		admission.AtMax:       fmt.Sprintf("one of the profile's own workers ends, or its max of %d is raised", p.Max),
		admission.MakingRoom:  "the workers that are leaving have exited",
		admission.NextInLine:  "enough running jobs end; what they free is kept for this profile",
		admission.Queued:      "running jobs end, and " + p.Withheld.Behind + " has been served",
		admission.Reserved:    "a job that runs on unreserved capacity ends, or a reservation is lowered",
		admission.NoSpare:     "other profiles leave enough capacity unused; none is kept for this one",
		admission.OverBudget:  "enough running jobs end to bring the host within its budget",
		admission.TooLarge:    "the budget is raised, or the profile's cost or other profiles' reservations are lowered",
		admission.Unaccounted: "every running process that shares the budget has reported what it uses",

		lifecycle.ReasonStarting:    "the pool or its new workers have connected to GitHub",
		lifecycle.ReasonUntaken:     "GitHub hands the job over, or stops counting it",
		lifecycle.ReasonNoRoom:      "the backend has room again",
		lifecycle.ReasonLowDisk:     "space is freed on the backend's disk, or min_free_disk is lowered; running jobs continue",
		lifecycle.ReasonThrottled:   "GitHub's rate limit allows more requests",
		lifecycle.ReasonGitHub:      "GitHub answers, and accepts the credential and the request",
		lifecycle.ReasonBackend:     "the backend answers",
		lifecycle.ReasonImage:       "the image can be pulled or found",
		lifecycle.ReasonWorker:      "a worker starts; `pitcrew status` shows the last failure's output",
		lifecycle.ReasonAdmitter:    "admission works again; running jobs continue",
		lifecycle.ReasonPaused:      "the profile is resumed, with a max above 0",
		lifecycle.ReasonRemoved:     "the profile is back in the config, or another host takes the jobs",
		lifecycle.ReasonRelabelling: "the old scale set's jobs have ended",
		lifecycle.ReasonShutdown:    "a manager is started again, or another host takes the jobs",
	}[reason]
}

// Guarantee words what a profile can count on, and the terms on which it can.
func Guarantee(p lifecycle.PoolStatus) (promise, terms string) {
	switch {
	case p.Condition == lifecycle.Paused:
		return "none while it is paused", ""
	case p.Reason == lifecycle.ReasonRemoved, p.Reason == lifecycle.ReasonShutdown:
		return "none while it drains", ""
	case p.Withheld.Reason == admission.TooLarge:
		return "none", "it cannot start under this budget"
	}
	reserved := ", for " + plural.Of(p.Reserved, "worker")
	switch p.Guarantee {
	case admission.StartAtOnce:
		if p.Condition == lifecycle.Withheld && p.Withheld.Reason == admission.OverBudget {
			return "start at once" + reserved, "this applies again once the host is within its budget"
		}
		return "start at once" + reserved, "jobs beyond that compete for what is not reserved"
	case admission.NextFreed:
		return "next capacity freed" + reserved, "the reservation is lent while unused, so a job may wait for another profile's job to end"
	case admission.FairShare:
		return "fair share", "it shares the unreserved capacity with other profiles, by weight"
	case admission.SpareOnly:
		return "spare capacity only", "it fits only while others leave their reservations unused, and may wait indefinitely"
	case admission.IsolationOnly:
		return "queue isolation only", "it has its own queue, but no budget limits its use of the host"
	case "":
		return "?", ""
	default:
		return inert.Flat(string(p.Guarantee)), ""
	}
}
