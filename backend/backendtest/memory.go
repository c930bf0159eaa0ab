package backendtest

import (
	"context"
	"io"
	"time"

	"github.com/pitcrew/pitcrew/internal/backend/memory"
	"github.com/pitcrew/pitcrew/profile"
)

// Memory is a backend.Backend, backend.Parker and backend.Stopper whose workers
// are goroutines. They outlive any manager, until Close. It works under
// testing/synctest if it is made inside the bubble. It also has these methods:
//
//	Workers() []backend.Worker                 lists every owner's workers, and is not intercepted
//	Kill(name string, exit backend.Exit) bool  ends a worker in any phase with that exit
//	Vanish(name string) bool                   removes a worker, so that even a Wait in progress returns ErrNotFound
//	Retag(tag string)                          points a tag, as in Spec.Image, at new content
//	RemoveImage(tag string)                    makes Prepare return ErrImageGone until the tag is resolved again
//	Close()                                    kills every worker, waits for them, and refuses new ones
//
// Kill and Vanish report whether the worker existed.
type Memory = memory.Backend

// MemoryOptions says how a [Memory] behaves. The zero value is usable.
type MemoryOptions struct {
	// Runner plays a worker's runner, in a goroutine of its own. It must return
	// when ctx ends, which means that the worker was killed. See also [CatchStop].
	// Nil means [Interpret].
	Runner func(ctx context.Context, jitConfig string, out io.Writer) (exitCode int)
	// Hook plays a preinstall or prerun hook, and must return when ctx ends.
	// Nil means that hooks succeed at once. [Interpret] fits here too.
	Hook func(ctx context.Context, script string, out io.Writer) (exitCode int)
	// PrepareTime is how long a worker takes to boot.
	PrepareTime time.Duration
	// Intercept sees each call before it takes effect. It may block, or fail
	// the call by returning an error. It may be nil.
	Intercept func(ctx context.Context, call Call) error
	// Needs and Limits come back from Resolve.
	Needs, Limits profile.Quantities
	// MaxLines is how many lines of a worker's output are kept. A reader that
	// falls further behind gets a gap. Zero means all of them.
	MaxLines int
}

// A Call is a call on a [Memory]. Its Method is the method's name, such as
// "Prepare". Its Name is the worker's name: for Resolve it is the profile's,
// and for List it is empty.
type Call = memory.Call

// NewMemory returns a backend with no workers.
func NewMemory(opts MemoryOptions) *Memory { return memory.New(memory.Options(opts)) }

// Interpret plays the commands that [RunnerScript] lists, with no shell. Any
// other command ends it with status 127, and the end of ctx with 137.
func Interpret(ctx context.Context, script string, out io.Writer) (exitCode int) {
	return memory.Interpret(ctx, script, out)
}

// CatchStop is how a [MemoryOptions] Runner handles SIGTERM. Given the Runner's
// context, it returns a channel that the backend's Stop closes. A Runner that has not
// called it is ended by Stop at once, with status 143. For any other context it returns nil.
func CatchStop(ctx context.Context) <-chan struct{} { return memory.CatchStop(ctx) }
