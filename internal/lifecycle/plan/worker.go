package plan

import (
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// Worker is one container or VM, and its runner.
type Worker struct {
	Name     string
	Revision *Revision
	Backend  backend.Backend
	Cost     profile.Quantities

	state
	// Since is when it entered State.
	Since   time.Time
	Created time.Time
	// Leased and Launched are when it last got a lease, and when it was handed
	// its config. They are zero unless this process saw that.
	Leased, Launched time.Time
	// Ended is when it was seen to exit.
	Ended time.Time
	Tier  lifecycle.Tier
	// Job is the zero value until the worker is known to have one.
	Job github.Job
	// Cause is set once the worker is on its way out.
	Cause lifecycle.Cause
	// Exit is nil unless the worker was seen to exit.
	Exit *backend.Exit
	// Problem is what went wrong with it, if anything did.
	Problem string
	// CallError is the error of a call that is being retried.
	CallError string

	// What has been learned about it. These may come in any order and any state.
	output       runnerOutput
	registration registration
	progress     jobProgress
	waitFails    bool // the backend cannot tell now whether it has exited

	origin          origin
	failuresAtStart int // its revision's totalFailures when it was started
	machineRetry    Backoff
	runnerRetry     Backoff
	reportedIllegal bool
	checked         state // what checkState last saw
}

// origin is how a worker came to be in its pool.
type origin int

const (
	createdHere    origin = iota
	adopted               // an earlier process started it
	adoptedAwaited        // the same, and it had no job when that process counted its backlog
	leftover              // it is a registration with no worker
)

// runnerOutput is what a runner has printed about its connection to GitHub.
type runnerOutput struct {
	connectedAt time.Time // when it first listened for jobs
	listeningAt time.Time // when this process last saw it begin to listen
	outdated    bool      // GitHub refused its version
	retrying    bool      // it has had trouble with GitHub since it began to listen
	updating    bool      // it has begun to update itself, and has not listened since
}

// registration is what is known of a worker's runner on GitHub.
type registration struct {
	scaleSet  int64     // zero unless this process registered it
	elsewhere bool      // it is in a scale set that the pool has left
	unlisted  bool      // it was idle, and missing from GitHub's latest list of runners
	replaceAt time.Time // when to replace the worker; zero unless the registration is known to be dead
}

// jobProgress is how far a worker's job has come.
type jobProgress struct {
	startedAt  time.Time     // when the worker first showed the job
	busySince  time.Time     // when this process first knew it to hold one
	ranBefore  time.Duration // how long earlier processes saw it run
	endedAt    time.Time     // when GitHub said that it was over
	completed  bool          // GitHub no longer counts it
	endPrinted bool          // the worker's output says that it is over
	inactive   bool          // the worker has been found doing nothing since endedAt
	recheckAt  time.Time     // when to ask again whether the worker is really busy
}

// Gone reports that nothing is left of the worker on its backend.
func (w *Worker) Gone() bool { return w.machine == destroyed }

// Adopted reports that an earlier process started the worker.
func (w *Worker) Adopted() bool { return w.origin == adopted || w.origin == adoptedAwaited }

// Running reports that the worker's runner may be running.
func (w *Worker) Running() bool { return w.process != notRunning }

// MayHoldJob reports that the worker can be reached, and that GitHub has not
// confirmed that its runner is without a job.
func (w *Worker) MayHoldJob() bool { return w.process == running && w.runner != unregistered }

// Exited reports that the worker is known to have ended by itself.
func (w *Worker) Exited() bool {
	adoptedAfterExit := w.Cause == lifecycle.CauseAbandoned && !w.Charged
	return w.Exit != nil || adoptedAfterExit
}

// JobStarted is when the worker first showed a job. It is zero until then.
func (w *Worker) JobStarted() time.Time { return w.progress.startedAt }

// HadJob reports that the worker has been seen to take a job.
func (w *Worker) HadJob() bool { return w.State == lifecycle.Busy || !w.progress.startedAt.IsZero() }

// available reports whether the worker can take a job, now or once it has started.
func (w *Worker) available() bool {
	return w.State == lifecycle.Idle || w.State == lifecycle.Starting || (w.State == lifecycle.Preparing && !w.forStoppedTier)
}

// countsForRevision reports whether the worker's success or failure says anything new
// about its revision. It does, unless another has failed since it was started.
func (w *Worker) countsForRevision() bool { return w.failuresAtStart == w.Revision.totalFailures }

// stayedConnected reports whether the worker first listened for jobs at least startableAfter ago.
func (w *Worker) stayedConnected(now time.Time) bool {
	return !w.output.connectedAt.IsZero() && now.Sub(w.output.connectedAt) >= startableAfter
}

// settingUp reports whether the worker has yet to connect or be parked.
func (w *Worker) settingUp() bool {
	return w.State == lifecycle.Preparing || w.State == lifecycle.Starting
}

func (w *Worker) leaving() bool {
	return w.State == lifecycle.Retiring || w.State == lifecycle.Removing
}

// RunsJob reports that a job may be running in the worker, which can be reached.
func (w *Worker) RunsJob() bool { return w.process == running && w.HadJob() }
