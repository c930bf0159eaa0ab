package loop

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/timing"
)

func (f *follower) lastLines() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tail.Lines()
}

// lines yields the output after a cursor, without the job message.
func (f *follower) lines(ctx context.Context, cursor string) iter.Seq[backend.Line] {
	return runnerlog.WithoutJobMessage(cursor, func(after string) iter.Seq[backend.Line] { return f.rawLines(ctx, after) })
}

// rawLines yields the output after a backend's cursor, to its end, through any outage.
func (f *follower) rawLines(ctx context.Context, cursor string) iter.Seq[backend.Line] {
	return func(yield func(backend.Line) bool) {
		var retry plan.Backoff
		for ctx.Err() == nil {
			call, cancel := context.WithTimeout(ctx, outputRenewal)
			var failure error
			for line, err := range f.backend.Output(call, backend.OutputRequest{Name: f.name, After: cursor}) {
				if err != nil {
					failure = err
					break
				}
				cursor = line.Cursor
				retry = plan.Backoff{}
				if !yield(line) {
					cancel()
					return
				}
			}
			renewed := call.Err() != nil
			cancel()
			switch {
			case renewed:
			case failure == nil:
				return
			case errors.Is(failure, backend.ErrNotFound):
				if cursor != "" { // it has gone with whatever it printed after that
					yield(backend.Line{Time: time.Now(), Cursor: cursor, Gap: true})
				}
				return
			default:
				f.noteFailure()
				f.backOff(ctx, &retry)
			}
		}
	}
}

// read reads the output from its start, and passes on its signs. A job can print
// as many as it likes, so once there is one, only the first of each kind counts.
func (f *follower) read(ctx context.Context, saw func(plan.Sign, time.Time)) {
	seen := map[plan.SignKind]bool{}
	for line := range f.lines(ctx, "") {
		sign := plan.ReadSign(line.Text)
		f.keep(line.Text, sign)
		f.relay.send(line)
		if sign.Kind == plan.Nothing || (seen[plan.Running] && seen[sign.Kind]) {
			continue
		}
		seen[sign.Kind] = true
		saw(sign, line.Time)
		if sign.Kind == plan.Running {
			close(f.sawJob)
		}
	}
	f.relay.close(ctx.Err() == nil)
	close(f.drained)
}

func (f *follower) keep(text string, sign plan.Sign) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tail.Add(text)
	f.verdict.Read(text)
	f.result = cmp.Or(sign.Result, f.result)
	f.lineAt = time.Now()
}

func (f *follower) lastResult() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.result
}

// hookProblem says why the job_started hook failed. It is empty unless it did.
func (f *follower) hookProblem() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.verdict.Problem
}

func (f *follower) noteFailure() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failedAt = time.Now()
}

// failing reports whether the output could not be read at the latest tries.
func (f *follower) failing() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failedAt.After(f.lineAt) && time.Since(f.failedAt) <= followRetryCap
}

// quietSince returns the time since which the worker is known to have printed nothing.
func (f *follower) quietSince() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return timing.Latest(f.lineAt, f.failedAt)
}
