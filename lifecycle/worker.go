package lifecycle

import (
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/profile"
)

// WorkerStatus is one worker.
type WorkerStatus struct {
	Name    string    `json:"name"`
	State   State     `json:"state"`
	Since   time.Time `json:"since"`
	Created time.Time `json:"created"`
	// Leased, Launched, JobStarted and Exited are when it last got its lease, was
	// handed its config, showed a job and was seen to exit, by this host's clock.
	// Each is zero unless this process knows it.
	Leased     time.Time `json:"leased,omitzero"`
	Launched   time.Time `json:"launched,omitzero"`
	JobStarted time.Time `json:"job_started,omitzero"`
	Exited     time.Time `json:"exited,omitzero"`
	// Cost is what its lease is charged.
	Cost profile.Quantities `json:"cost,omitempty"`
	// Resources are its limits of CPUs and memory. A missing one is no limit.
	// Nil means unknown, as for an adopted worker of another spec.
	Resources profile.Quantities `json:"resources,omitzero"`
	// SpecHash differs from its pool's during a rollout.
	SpecHash string `json:"spec_hash"`
	// Job is the zero value until the worker is known to have one, and Tier is empty
	// until then, or if an earlier process saw the job start.
	Job  github.Job `json:"job,omitzero"`
	Tier Tier       `json:"tier,omitempty"`
	// Cause is set once the worker is on its way out.
	Cause Cause `json:"cause,omitempty"`
	// ExitCode is nil unless the worker was seen to exit.
	ExitCode *int `json:"exit_code,omitempty"`
	// Problem is what went wrong with it, if anything did.
	Problem string `json:"problem,omitempty"`
}

// State is where a worker is in its life.
type State string

// The states of a worker.
const (
	Preparing State = "preparing" // being created, and registered unless it is to be stopped
	Stopped   State = "stopped"   // parked, with no registration and no lease
	Starting  State = "starting"  // its runner has yet to connect
	Idle      State = "idle"
	Busy      State = "busy"
	Retiring  State = "retiring" // being deregistered; busy again if GitHub refuses
	Removing  State = "removing"
)

// Tier is how warm a worker was when its job came.
type Tier string

// The tiers.
const (
	TierHot     Tier = "hot"
	TierStopped Tier = "stopped"
	TierCold    Tier = "cold"
)

// Cause is why a worker ended. There will be more causes.
type Cause string

// The causes. [Causes] lists them.
const (
	CauseFinished     Cause = "finished"      // it ran its job, with any result
	CauseRefused      Cause = "refused"       // its job_started hook failed, so its job ran no step
	CauseSurplus      Cause = "surplus"       // it was no longer needed
	CauseGaveWay      Cause = "gave_way"      // admission wanted its lease
	CauseReplaced     Cause = "replaced"      // by a rollout, or for its age
	CauseExpired      Cause = "expired"       // GitHub dropped it or its job while it was idle, and it exited
	CauseGhost        Cause = "ghost"         // its registration was gone or offline
	CauseHung         Cause = "hung"          // it did not exit after its job
	CauseAbandoned    Cause = "abandoned"     // an earlier process left it half made, or exited
	CauseNoRoom       Cause = "no_room"       // the backend was full
	CauseStartFailed  Cause = "start_failed"  // it could not be prepared, registered or launched
	CauseStartTimeout Cause = "start_timeout" // it never connected
	CauseCrashed      Cause = "crashed"       // its runner exited with an error, or before any job
	CauseOutdated     Cause = "outdated"      // GitHub refused its runner's version, or its update failed
	CauseOutOfMemory  Cause = "out_of_memory"
	CauseOutOfDisk    Cause = "out_of_disk" // it exceeded its disk limit, or was filling the host's disk
	CauseSignal       Cause = "signal"
	CauseLost         Cause = "lost" // something else removed it
	CauseJobTimeout   Cause = "job_timeout"
	CauseTerminated   Cause = "terminated" // at the operator's word
)

// Causes lists every cause.
func Causes() []Cause {
	return []Cause{
		CauseFinished, CauseRefused, CauseSurplus, CauseGaveWay, CauseReplaced, CauseExpired, CauseGhost, CauseHung, CauseAbandoned,
		CauseNoRoom, CauseStartFailed, CauseStartTimeout, CauseCrashed, CauseOutdated,
		CauseOutOfMemory, CauseOutOfDisk, CauseSignal, CauseLost, CauseJobTimeout, CauseTerminated,
	}
}
