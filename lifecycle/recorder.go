package lifecycle

import (
	"context"
	"iter"

	"github.com/pitcrew/pitcrew/backend"
)

// A Recorder keeps workers' output, which goes with the worker otherwise.
type Recorder interface {
	// Record is called in a goroutine of its own for each worker that is
	// launched or adopted, or that fails before its launch. It returns once it
	// has stored every line, or ctx has ended.
	//
	// Destroying the worker waits for that up to 30 seconds if the worker has
	// exited, and otherwise up to 2. Lines then ends, with a gap if some were
	// left, and ctx ends 10 minutes later. A manager that stops waits up to 10
	// seconds for Record. Nothing else waits for it.
	Record(ctx context.Context, r Recording) error
}

// A Recording is one worker's output, as offered to a Recorder.
type Recording struct {
	Profile, Scope, Worker string
	// Lines yields the output after a cursor: that of the last line which the
	// recorder holds, or "" for the start. It outlives outages of the backend,
	// and ends with the output or with Record's context. It may be used once.
	// The job message, which a runner's trace repeats in full, is left out.
	Lines func(after string) iter.Seq[backend.Line]
	// Sampler measures the worker. It is nil if the backend cannot, or if the worker is not running.
	Sampler backend.Sampler
}
