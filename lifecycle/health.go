package lifecycle

import (
	"time"

	"github.com/pitcrew/pitcrew/admission"
)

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
