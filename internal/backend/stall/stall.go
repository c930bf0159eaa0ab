// Package stall ends a pull or a build that has stopped making progress.
package stall

import (
	"context"
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/backend"
)

// Timeout is how long a Resolve may report no progress. One that does report may rightly take hours.
const Timeout = 10 * time.Minute

// Resolve calls a backend's Resolve, and gives up if that stalls. The request's Progress must not be nil.
func Resolve(ctx context.Context, b backend.Backend, req backend.ResolveRequest) (backend.Resolved, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(Timeout, cancel)
	report := req.Progress
	req.Progress = func(line string) {
		watchdog.Reset(Timeout)
		report(line)
	}
	resolved, err := b.Resolve(ctx, req)
	stalled := !watchdog.Stop()
	if stalled && err != nil {
		err = fmt.Errorf("no progress for %v: %w", Timeout, err)
	}
	return resolved, err
}
