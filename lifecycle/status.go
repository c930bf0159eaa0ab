package lifecycle

import (
	"time"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// Status is a manager at one moment.
type Status struct {
	Time time.Time `json:"time"`
	// Owner is the installation's id, which its workers carry.
	Owner string `json:"owner"`
	// ShuttingDown reports that the manager takes no new job, and will stop.
	ShuttingDown bool `json:"shutting_down"`
	// Budget accounts for each quantity, across every process that shares it. It
	// is empty if there is no budget, and nil while that is unknown.
	Budget []admission.Usage `json:"budget"`
	// Pools are in the order of the config, followed by removed ones that still have workers.
	Pools    []PoolStatus `json:"pools"`
	Warnings []string     `json:"warnings,omitempty"`
}

// PoolStatus is one profile at one scope.
type PoolStatus struct {
	Profile  string   `json:"profile"`
	Scope    string   `json:"scope"`
	ScaleSet string   `json:"scale_set"`
	Labels   []string `json:"labels"`
	Health

	// Waiting counts the assigned jobs that no worker is running. Nil means unknown.
	Waiting *int `json:"waiting"`
	// Advertised is how many jobs GitHub may assign. Zero means that the pool is not asking for any.
	Advertised int `json:"advertised"`
	// Reconnects counts the message sessions that were lost and opened again.
	Reconnects int `json:"reconnects"`

	// CredentialExpires is when the scope's token ends. It is zero for an App, and if GitHub names no date.
	CredentialExpires time.Time `json:"credential_expires,omitzero"`

	// Max, Hot and Stopped are the capacity in force, and Window is its name.
	Max     int    `json:"max"`
	Hot     int    `json:"hot"`
	Stopped int    `json:"stopped"`
	Window  string `json:"window,omitempty"`

	// Image is the pinned image of new workers, and SpecHash identifies their whole shape.
	Image    string             `json:"image,omitempty"`
	SpecHash string             `json:"spec_hash,omitempty"`
	Cost     profile.Quantities `json:"cost"`

	// Guarantee is what the profile can count on, for Reserved workers if it has a reservation. It is
	// empty if that is unknown, or if the pool takes no jobs.
	Guarantee admission.Guarantee `json:"guarantee,omitempty"`
	Reserved  int                 `json:"reserved,omitempty"`
	// Withheld is why admission grants less than the pool wants, be it for jobs or for warmth.
	Withheld admission.Withheld `json:"withheld,omitzero"`

	// FreeDisk is the bytes free on the backend's disk. Nil means unknown.
	FreeDisk *int64 `json:"free_disk"`

	// Workers is nil while the backend has not been listed, and so is unknown.
	Workers []WorkerStatus `json:"workers"`
	// Exits counts the workers that have ended since the manager started.
	Exits       map[Cause]int `json:"exits,omitempty"`
	LastFailure *Failure      `json:"last_failure,omitempty"`
	Warnings    []string      `json:"warnings,omitempty"`
}

// Count returns how many of the pool's workers are in any of the states.
func (p PoolStatus) Count(states ...State) (n int) {
	for _, w := range p.Workers {
		for _, state := range states {
			if w.State == state {
				n++
			}
		}
	}
	return n
}

// Health says whether a pool is serving, and if its jobs wait, why.
type Health struct {
	Condition Condition `json:"condition"`
	// Reason is a stable code: one of those below, or of package admission. It
	// is empty if the pool is ready and no job waits.
	Reason admission.Reason `json:"reason,omitempty"`
	// Detail says the same in words.
	Detail string `json:"detail,omitempty"`
	// RetryAt is when the next try is due, if that is known.
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// Condition is a pool's health in a word.
type Condition string

// The conditions of a pool.
const (
	Connecting Condition = "connecting" // not yet serving
	Ready      Condition = "ready"
	Withheld   Condition = "withheld" // jobs wait by policy, or for room
	Failing    Condition = "failing"  // something is broken, and is being retried
	Paused     Condition = "paused"
	Draining   Condition = "draining"
)

// The reasons that a pool gives, besides those of package admission.
const (
	ReasonStarting    admission.Reason = "starting"    // workers, or the pool itself, are on their way
	ReasonUntaken     admission.Reason = "untaken"     // GitHub has not handed the job to a connected worker
	ReasonNoRoom      admission.Reason = "no_room"     // the backend is full
	ReasonLowDisk     admission.Reason = "low_disk"    // the backend's disk is below its floor
	ReasonThrottled   admission.Reason = "throttled"   // GitHub's rate limit
	ReasonGitHub      admission.Reason = "github"      // GitHub cannot be reached, or refuses
	ReasonBackend     admission.Reason = "backend"     // the backend cannot be listed
	ReasonImage       admission.Reason = "image"       // the image cannot be had
	ReasonWorker      admission.Reason = "worker"      // workers fail to start
	ReasonAdmitter    admission.Reason = "admitter"    // the admitter fails
	ReasonPaused      admission.Reason = "paused"      // by the operator, or by a max of 0
	ReasonRemoved     admission.Reason = "removed"     // the profile has left the config
	ReasonRelabelling admission.Reason = "relabelling" // the scale set will be replaced
	ReasonShutdown    admission.Reason = "shutdown"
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

// Failure is a worker that went wrong.
type Failure struct {
	Time    time.Time `json:"time"`
	Worker  string    `json:"worker"`
	Cause   Cause     `json:"cause"`
	Message string    `json:"message"`
	// Output is the last that the worker printed.
	Output []string `json:"output,omitempty"`
}

// State is where a worker is in its life.
type State string

// The states of a worker. Each one's value is its name in lower case.
const (
	Preparing = State(plan.Preparing) // being created, and registered unless it is to be stopped
	Stopped   = State(plan.Stopped)   // parked, with no registration and no lease
	Starting  = State(plan.Starting)  // its runner has yet to connect
	Idle      = State(plan.Idle)
	Busy      = State(plan.Busy)
	Retiring  = State(plan.Retiring) // being deregistered; busy again if GitHub refuses
	Removing  = State(plan.Removing)
)

// Tier is how warm a worker was when its job came.
type Tier string

// The tiers: "hot", "stopped" and "cold".
const (
	TierHot     = Tier(plan.HotTier)
	TierStopped = Tier(plan.StoppedTier)
	TierCold    = Tier(plan.ColdTier)
)

// Cause is why a worker ended. There will be more causes.
type Cause string

// The causes. Each one's value is the rest of its name in snake case.
const (
	CauseFinished     = Cause(plan.Finished)     // it ran its job, with any result
	CauseSurplus      = Cause(plan.Surplus)      // it was no longer needed
	CauseGaveWay      = Cause(plan.GaveWay)      // admission wanted its lease
	CauseReplaced     = Cause(plan.Replaced)     // by a rollout, or for its age
	CauseExpired      = Cause(plan.Expired)      // GitHub dropped it while it was idle, and it exited
	CauseGhost        = Cause(plan.Ghost)        // its registration was gone or offline
	CauseHung         = Cause(plan.Hung)         // it did not exit after its job
	CauseAbandoned    = Cause(plan.Abandoned)    // an earlier process left it half made, or exited
	CauseNoRoom       = Cause(plan.NoRoom)       // the backend was full
	CauseStartFailed  = Cause(plan.StartFailed)  // it could not be prepared, registered or launched
	CauseStartTimeout = Cause(plan.StartTimeout) // it never connected
	CauseCrashed      = Cause(plan.Crashed)      // its runner exited with an error, or before any job
	CauseOutdated     = Cause(plan.Outdated)     // GitHub refused its runner's version
	CauseOutOfMemory  = Cause(plan.OutOfMemory)
	CauseSignal       = Cause(plan.Signal)
	CauseLost         = Cause(plan.Lost) // something else removed it
	CauseJobTimeout   = Cause(plan.JobTimeout)
	CauseTerminated   = Cause(plan.Terminated) // at the operator's word
)
