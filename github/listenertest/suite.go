// Package listenertest checks implementations of [github.Scope] and
// [github.Listener] against the contract that a manager relies on.
package listenertest

import (
	"context"
	"testing"
	"time"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
)

// Subject is the listener under test.
type Subject struct {
	// Open returns a new service, with no scale sets, runners or jobs. It is called once for each check.
	Open func(t *testing.T) Service
	// Timeout is how long a call, or a report that is due, may take. Zero means one minute.
	Timeout time.Duration
}

// A Service is what a listener talks to: GitHub's simulator, or whatever takes GitHub's place.
type Service struct {
	// Scope returns the scope as a new process would have it: each call leads to
	// the same scale sets, runners and jobs.
	Scope func() github.Scope
	// Queue adds a job that asks for one label. Once started, it runs until finish is called.
	Queue func(label string) (finish func())
	// Runner plays the runner of a JIT config, until its job or ctx ends.
	Runner func(ctx context.Context, jitConfig string)
	// SetDown starts or ends an outage, which a listener must soon notice. Nil
	// means that the service has none.
	SetDown func(down bool)
}

// Run checks a scope's listeners against the contract, and against that of
// [github.Deleter] if they are one.
//
// Each failure quotes the rule that was broken, from the interface's comment.
// After a wait has outlasted its time limit, the remaining checks are skipped.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	conformance.Run(t, checks(subject))
}

func checks(subject Subject) []conformance.Check {
	check := func(name string, run func(*trial)) conformance.Check {
		return conformance.Check{Name: name, Run: func(t *conformance.T) { run(newTrial(t, subject)) }}
	}
	return []conformance.Check{
		check("URLIsTheSameInEveryProcess", urlIsStable),
		check("AWrapperCanBeUnwrapped", wrappersUnwrap),
		check("ListenCanBeCalledAgain", listenAgain),
		check("ALaterProcessFindsTheSetAndItsJobs", laterProcessListens),
		check("CapacityLimitsTheJobs", capacityLimitsJobs),
		check("AJobIsReportedFromStartToEnd", jobIsReported),
		check("RegisterWorksWithoutListen", registerWithoutListen),
		check("RunnersOfEverySetAreListedAndRemoved", runnersOfEverySet),
		check("ListenOutlivesAnOutage", outage),
		check("DeleteRemovesTheSet", deleteSet),
	}
}
