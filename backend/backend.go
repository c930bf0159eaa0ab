package backend

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// A Backend makes, follows and destroys workers. Its own options live in the
// backend value, which must be safe for concurrent use and should be a pointer:
// a manager tells backends apart by comparing them.
//
// Workers outlive the process that made them. Every method that takes a name
// works on a worker that an earlier process made. Ending a context never stops
// a launched worker. It ends Wait and Output, with the context's error.
//
// A hook that fails or outlasts its Timeout fails the call. The error names the
// hook, as preinstall or prerun, and holds its last output. No error holds the
// JIT config. The JobStarted hook is only for a [JobHookRunner].
//
// [As] says how to wrap a Backend, and backendtest.Run checks these rules.
type Backend interface {
	// Resolve fetches the spec's image if need be, and pins it. Image and
	// Fingerprint are not empty, and are the same in every process. If workers
	// cannot be held to the spec's Allow, it returns ErrCannotConfine.
	Resolve(ctx context.Context, req ResolveRequest) (Resolved, error)
	// Prepare creates and boots a worker and runs its preinstall hook. The
	// worker holds no credential. After an error the caller calls Destroy.
	Prepare(ctx context.Context, req Request) error
	// Launch runs the prerun hook of a prepared worker and starts its runner,
	// and returns once the runner has its config. It is called at most once
	// for a worker. After an error the runner may have started all the same.
	//
	// The runner gets the whole config, which has several thousand bytes, in
	// ACTIONS_RUNNER_INPUT_JITCONFIG.
	Launch(ctx context.Context, req Request, jit profile.Secret) error
	// Wait returns once a launched worker has stopped using the host. The exit
	// can be read again until Destroy. Wait returns ErrNotFound if the worker
	// does not exist. Any other error means that the worker's fate is unknown.
	Wait(ctx context.Context, name string) (Exit, error)
	// Output yields a worker's output as it appears, and ends once the worker
	// has exited and every line has been yielded. An error is the last thing
	// yielded. Output yields ErrNotFound if the worker does not exist.
	//
	// The output is that of the preinstall hook, the prerun hook and the runner,
	// in that order. Standard output and standard error come in the order written,
	// with empty lines and a last line that has no ending. The runner's lines
	// come unaltered, as they tell a manager that it listens or has a job.
	// Output can be read again until Destroy, from any line's cursor.
	Output(ctx context.Context, req OutputRequest) iter.Seq2[Line, error]
	// List returns every worker that carries an owner's mark, exited ones too,
	// and no other. It gives each worker's current phase, in every process. A
	// worker is listed as Preparing while Prepare runs its hook. Its name,
	// metadata and time of creation come back unchanged.
	List(ctx context.Context, owner string) ([]Worker, error)
	// Destroy stops a worker in any phase and removes all that was made for
	// it. A worker that does not exist is no error. Two calls at once both
	// succeed, and each returns only once the worker is no longer listed.
	//
	// Destroy interrupts a Prepare in progress, which then returns an error.
	// Destroy ends a Wait in progress, with ErrNotFound or an exit code other
	// than 0. Destroy ends an Output in progress, with ErrNotFound or no error.
	Destroy(ctx context.Context, name string) error
}

var (
	// ErrNoRoom from Prepare, Unpark or Launch means that the backend is
	// full. The job is withheld; the profile is not failing.
	ErrNoRoom = errors.New("no room")
	// ErrNotFound means that the backend answered and has no such worker.
	ErrNotFound = errors.New("no such worker")
	// ErrUnreachable from Wait means that the machine under the worker has been
	// lost, while its runner may still be working for GitHub. The caller frees
	// its lease, and destroys it only once GitHub says that it holds no job.
	ErrUnreachable = errors.New("the worker's machine cannot be reached")
	// ErrImageGone from Prepare means that the pinned image no longer
	// exists. The caller resolves the spec again.
	ErrImageGone = errors.New("the image is gone")
	// ErrCannotConfine means that the backend cannot hold workers to the spec's
	// Allow, and so makes none. After it, the caller uses no earlier Resolved.
	ErrCannotConfine = errors.New("workers cannot be confined to the public internet")
)

// ResolveRequest asks for a spec's image.
type ResolveRequest struct {
	// Owner identifies the installation.
	Owner string
	// Scope is the URL of the GitHub scope that the workers will serve. Empty means unknown.
	Scope string
	// Spec names the image. Its defaults are filled in.
	Spec profile.Spec
	// Refresh asks for the newest version of a tag. False accepts a local copy.
	Refresh bool
	// Progress receives a line for the operator now and then. It may be nil.
	// A manager cancels a Resolve that has not called it for ten minutes.
	Progress func(line string)
}

// Resolved is a pinned image.
type Resolved struct {
	// Image always names the same content. It comes back in Request.Image.
	Image string
	// Fingerprint changes when the image, or any of the backend's options
	// that shape a worker, changes. It is the same in every process.
	Fingerprint string
	// Needs is what each worker takes besides the profile's cost. It may be nil.
	Needs profile.Quantities
	// Limits is what the host has of those quantities, whatever the budget says. It may be nil.
	Limits profile.Quantities
	// NoSelfUpdate says why a runner could not update itself in such a worker,
	// and the way out. Empty means that it could.
	NoSelfUpdate string
	// Warnings are for the operator, such as that the registry failed and a local copy is in use.
	Warnings []string
}

// Request describes one worker.
type Request struct {
	// Name is unique, and has at most 64 letters, digits, dots, dashes and underscores.
	Name string
	// Owner is the mark by which List finds the worker.
	Owner string
	// Scope is the URL of the GitHub scope that the worker serves.
	Scope string
	// Spec is the worker's shape. Its defaults are filled in.
	Spec profile.Spec
	// Image is from Resolved.
	Image string
	// Metadata comes back from List unchanged. Keys are lower-case words.
	Metadata map[string]string
}

// Exit is how a worker ended.
type Exit struct {
	// Code is the runner's exit status, or 128 plus the signal that ended it.
	Code int
	// OutOfMemory reports that some process in the worker was killed at its
	// memory limit or when the host ran out, even if the runner went on.
	OutOfMemory bool
}

// OutputRequest names a worker and a place in its output.
type OutputRequest struct {
	Name string
	// After is the cursor of the last line that the caller has. Empty means the start.
	After string
}

// Line is one line of a worker's output, or a gap in it.
type Line struct {
	// Time is when the line was written, as far as the backend can tell.
	Time time.Time
	// Text has no line ending. A line of up to 40,000 bytes comes whole, and a
	// longer one may come as several.
	Text string
	// Cursor resumes the output after this line, in any process.
	Cursor string
	// Gap reports that lines are missing here for good. Text is then empty.
	Gap bool
}

// Worker is an entry in a listing.
type Worker struct {
	Name    string
	Phase   Phase
	Created time.Time
	// Metadata is what the worker's Request carried.
	Metadata map[string]string
}

// Phase is how far a worker has come.
type Phase string

// The phases of a worker.
const (
	Preparing Phase = "preparing" // Prepare has not finished
	Prepared  Phase = "prepared"  // waiting for Launch
	Parked    Phase = "parked"
	Launched  Phase = "launched"
	Exited    Phase = "exited"
)
