package plan

import (
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// machine is how far a worker has come on its backend.
type machine int

const (
	absent machine = iota
	preparing
	prepared
	parking
	parked
	unparking
	launching
	launched
	unusable // exited, or left in an unknown state by a call that failed
	destroying
	destroyed
)

func (m machine) setUpInFlight() bool {
	return m == preparing || m == parking || m == unparking || m == launching
}

// runner is how far a worker has come on GitHub.
type runner int

const (
	unregistered runner = iota
	registering
	registered // or perhaps so, after a call that failed
	deregistering
)

// Worker is one container or VM, and its runner. State says where it is
// headed; its two sides get there by separate calls that run at the same time.
type Worker struct {
	Name     string
	Revision *Revision
	Backend  backend.Backend
	Cost     profile.Quantities
	// Charged reports that the worker holds a lease.
	Charged bool

	State   lifecycle.State
	Since   time.Time // when it entered State
	Created time.Time
	// Leased and Launched are when it last got a lease, and when it was handed
	// its config. They are zero unless this process saw that.
	Leased, Launched time.Time
	// Ended is when it was seen to exit.
	Ended time.Time
	Tier  lifecycle.Tier
	// Standby marks a worker that is being prepared for the stopped tier.
	Standby bool
	// Job is the zero value until the worker is known to have one.
	Job github.Job
	// Cause is set once the worker is on its way out.
	Cause lifecycle.Cause
	// Exit is nil unless the worker was seen to exit.
	Exit *backend.Exit
	// Problem is what went wrong with it, if anything did.
	Problem string
	// Trouble is the error of a call that is being retried.
	Trouble string

	machine      machine
	runner       runner
	machineRetry Backoff
	runnerRetry  Backoff

	scaleSet        int64
	failuresAtStart int       // its revision's setbacks when it was started
	live            bool      // its runner may be running
	throttled       bool      // a rate limit put off its registration, which is tried again
	aborted         bool      // its set-up calls have been told to end
	adopted         bool      // an earlier process started it
	awaited         bool      // it had no job when that process counted its backlog
	leftover        bool      // a registration with no worker
	elsewhere       bool      // its runner is known to be in a scale set that the pool has left
	cutOff          bool      // its machine cannot be reached
	outdated        bool      // GitHub refused its version
	retrying        bool      // it has had trouble with GitHub since it began to listen
	updating        bool      // it has begun to update itself, and has not listened since
	unlisted        bool      // it was idle, and missing from GitHub's latest list of runners
	connectedAt     time.Time // when it first listened for jobs
	listeningAt     time.Time // when this process last saw it begin to listen
	jobStartedAt    time.Time // when it first showed a job
	busySince       time.Time // when this process first knew it to hold a job
	jobEndedAt      time.Time // when GitHub said that the job was over
	endPrinted      bool      // its output says that the job is over
	inactive        bool      // it has been found doing nothing since GitHub said so
	completed       bool      // GitHub no longer counts its job
	recheckAt       time.Time // when to ask GitHub again whether it is really busy
	replaceAt       time.Time // when to replace it, once its registration is known to be dead

	ranBefore time.Duration // how long earlier processes saw its job run
}

// Gone reports that nothing is left of the worker on its backend.
func (w *Worker) Gone() bool { return w.machine == destroyed }

// Adopted reports that an earlier process started the worker.
func (w *Worker) Adopted() bool { return w.adopted }

// Running reports that the worker's runner may be running.
func (w *Worker) Running() bool { return w.live }

// MayHoldJob reports that the worker can be reached, and that GitHub has not
// confirmed that its runner is without a job.
func (w *Worker) MayHoldJob() bool { return w.live && w.runner != unregistered && !w.cutOff }

// Exited reports that the worker is known to have ended by itself.
func (w *Worker) Exited() bool {
	return w.Exit != nil || w.Cause == lifecycle.CauseAbandoned && !w.Charged
}

// JobStarted is when the worker first showed a job. It is zero until then.
func (w *Worker) JobStarted() time.Time { return w.jobStartedAt }

// HadJob reports that the worker has been seen to take a job.
func (w *Worker) HadJob() bool { return w.State == lifecycle.Busy || !w.jobStartedAt.IsZero() }

// available reports whether the worker can take a job, now or once it has started.
func (w *Worker) available() bool {
	return w.State == lifecycle.Idle || w.State == lifecycle.Starting || w.State == lifecycle.Preparing && !w.Standby
}

// countsForRevision reports whether the worker's fate says anything new about its
// revision, as it does unless another has failed since it was started.
func (w *Worker) countsForRevision() bool { return w.failuresAtStart == w.Revision.totalFailures }

// stayedConnected reports whether the worker first listened for jobs at least connectTime ago.
func (w *Worker) stayedConnected(now time.Time) bool {
	return !w.connectedAt.IsZero() && now.Sub(w.connectedAt) >= connectTime
}

// settingUp reports whether the worker has yet to connect or be parked.
func (w *Worker) settingUp() bool {
	return w.State == lifecycle.Preparing || w.State == lifecycle.Starting
}

func (w *Worker) leaving() bool {
	return w.State == lifecycle.Retiring || w.State == lifecycle.Removing
}
