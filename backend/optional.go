package backend

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// A Parker is a Backend that can keep prepared workers out of the way, for the
// stopped tier. Park and Unpark return ErrNotFound if the worker does not exist.
type Parker interface {
	// Park stops a prepared worker from using the host's CPUs. It is then listed as Parked.
	Park(ctx context.Context, name string) error
	// Unpark makes a parked worker prepared again.
	Unpark(ctx context.Context, name string) error
}

// A Stopper is a Backend that can end a runner gently. The runner then cancels
// its job and tells GitHub, which otherwise waits ten minutes for it.
type Stopper interface {
	// Stop signals a launched worker's runner to end, as SIGTERM does, and kills
	// it if it is still running after grace. It returns once the runner has exited,
	// at once if it had. The exit and output can be read until Destroy.
	// With a grace of zero it kills all of the worker at once.
	// A runner that Stop kills exits with code 137.
	// Stop returns ErrNotFound if the worker does not exist.
	Stop(ctx context.Context, name string, grace time.Duration) error
}

// A JobHookRunner is a Backend whose workers can run a spec's JobStarted hook. A manager
// refuses that hook on any other backend, which would let every job in.
//
// A job's steps run only after the hook has passed. A hook that fails or outlasts its
// Timeout ends the job, and the worker's output then says why, in a line that starts with
// "::pitcrew::job_started failed: ".
type JobHookRunner interface {
	// RunsJobHook reports whether they do. It does no I/O.
	RunsJobHook() bool
}

// A Pruner is a Backend that can remove the images that Resolve has fetched or built.
// Pruners that give the same [UsageMeter.Host] must see the same images, as only one of them may be asked.
type Pruner interface {
	// Prune removes those that are no longer needed. It leaves any that were
	// there before, or that another profile or owner, or a worker, still uses.
	Prune(ctx context.Context, req PruneRequest) error
}

// PruneRequest says which images are no longer needed.
type PruneRequest struct {
	Owner string
	// Profile is the one that they were resolved for. Empty means all of the owner's.
	Profile string
	// Keep holds the Resolved.Image of those that stay.
	Keep []string
}

// A DiskMeter is a Backend that can tell how full the disk under its workers is.
type DiskMeter interface {
	// FreeDisk returns the bytes that are free. An error means that this is unknown.
	FreeDisk(ctx context.Context) (int64, error)
}

// A Sampler is a Backend that can tell what a worker uses.
type Sampler interface {
	// Sample measures a launched worker. It is called every few seconds.
	Sample(ctx context.Context, name string) (Sample, error)
}

// Sample is a worker's use of the host.
type Sample struct {
	// Memory is the bytes in use now, without caches that the system can drop.
	Memory int64
	// Span is the time that the other fields cover, which ends now. Zero means
	// that they are unknown, as they may be in a worker's first sample.
	Span time.Duration
	// CPUs is how many were busy, on average.
	CPUs float64
	// Throttled is the fraction of Span in which the worker was held to its CPU limit.
	Throttled float64
}

// A Sizer is a Backend that knows how much it runs on, for an automatic budget.
type Sizer interface {
	// Size returns the CPUs and memory that workers can be placed on now.
	Size(ctx context.Context) (profile.Quantities, error)
}
