package plan

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// A Revision is a spec with its image pinned: all that it takes to make a worker.
type Revision struct {
	// Hash is the same for revisions whose workers are alike.
	Hash     string
	Spec     profile.Spec
	Backend  backend.Backend
	Resolved backend.Resolved
	Cost     profile.Quantities
	// JobHook is a digest of its workers' job_started hook. Empty means that they have none.
	JobHook string

	// Proven reports that one of its workers has taken a job or stayed connected for provingTime.
	Proven bool
	// StartBackoff counts its workers that have failed in a row, and delays the next.
	// While it counts any for the newest revision, the fallback serves: see [Rollout.FellBack].
	StartBackoff Backoff
	// Problem is why the last of those failed.
	Problem string

	totalFailures   int  // its failures that have counted, in all
	whilePreparing  bool // the last of them came before a worker was woken or launched
	markedStartable bool // since that, a worker has stayed connected for startableAfter
	roomMade        bool // an older worker has given way so that it could be tried
	failsLate       bool // a worker has failed after startableAfter, and none has proven it since

	earlyExit time.Time // when a runner last exited just after it connected, and was excused
}

// NewRevision joins a spec to what its backend resolved it to.
func NewRevision(spec profile.Spec, b backend.Backend, resolved backend.Resolved) *Revision {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s", resolved.Fingerprint, Shape(spec)))
	cost := maps.Clone(spec.Admission.Cost)
	maps.Copy(cost, resolved.Needs)
	return &Revision{Hash: fmt.Sprintf("%x", sum[:8]), Spec: spec, Backend: b, Resolved: resolved, Cost: cost, JobHook: jobHookDigest(spec)}
}

// Shape returns, as text, the fields of a spec whose change replaces warm workers. The image
// and the backend's options do so too, through the backend's fingerprint. The disk limit
// is the manager's to enforce, and does not shape a worker.
//
// Workers carry a hash of this text across upgrades, so add a new field only when it is set.
func Shape(spec profile.Spec) string {
	shape := fmt.Sprintf("%v %d %q %q", spec.Resources.CPUs, spec.Resources.Memory, spec.Preinstall.Script, spec.Prerun.Script)
	if hook := spec.JobStarted; hook.Script != "" {
		shape += fmt.Sprintf(" job_started %q %v", hook.Script, hook.Timeout) // the worker keeps the time
	}
	return shape
}
