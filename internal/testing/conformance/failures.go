package conformance

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

// FirstFailure tests a suite. It runs the checks until one fails, and returns
// the first message of that one, or "". It does not fail t, and works under
// testing/synctest, where a hang costs no time.
func FirstFailure(t *testing.T, checks []Check) string {
	t.Helper()
	for _, check := range checks {
		ctx, cancel := context.WithCancel(t.Context())
		r := &recorder{TB: t, ctx: ctx}
		untilExit(func() { check.Run(&T{TB: r, Test: t}) })
		cancel()
		for _, cleanup := range slices.Backward(r.cleanups) {
			untilExit(cleanup)
		}
		if len(r.failures) > 0 {
			return r.failures[0]
		}
	}
	return ""
}

// untilExit runs f, which may end its goroutine.
func untilExit(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

// A recorder is a test that keeps its failures to itself.
type recorder struct {
	testing.TB
	ctx      context.Context
	cleanups []func()
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recorder) Context() context.Context { return r.ctx }
func (r *recorder) Cleanup(f func())         { r.cleanups = append(r.cleanups, f) }
func (*recorder) FailNow()                   { runtime.Goexit() }
func (*recorder) Skip(...any)                { runtime.Goexit() }
