// Package backendtest checks implementations of [backend.Backend] against its
// contract, and provides one that lives in memory, for tests of what uses a backend.
package backendtest

import (
	"testing"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
	"github.com/pitcrew/pitcrew/profile"
)

// Subject is a backend under test.
type Subject struct {
	// Open returns the backend as a new process would have it: each call leads
	// to the same workers, and should share no memory with the others.
	Open func(t *testing.T) backend.Backend
	// Image has [RunnerScript] as its run.sh.
	Image string
	// LazyPrepare says that Prepare may do nothing. A worker then need not
	// exist before Launch, and a preinstall hook may fail there.
	LazyPrepare bool
	// Allow is that of every spec. A backend that cannot confine workers needs "everything".
	Allow []string
	// Timeout is how long a call may take. Zero means one minute. Resolve gets five
	// times as long, and a call that has been interrupted gets a quarter.
	Timeout time.Duration
}

// Run checks a backend against the contract, and against those of [backend.Parker],
// [backend.Stopper] and [backend.JobHookRunner] if it is one. It keeps at most two workers
// at a time, under owners of its own, and destroys them.
//
// Each failure quotes the rule that was broken, from the interface's comment.
// After a call has outlasted its time limit, the remaining checks are skipped.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	conformance.Run(t, checks(subject))
}

func checks(subject Subject) []conformance.Check {
	check := func(name string, run func(*trial)) conformance.Check {
		return conformance.Check{Name: name, Run: func(t *conformance.T) { run(newTrial(t, subject)) }}
	}
	failing := profile.Hook{Script: "echo last-words; exit 3"}
	slow := profile.Hook{Script: "echo last-words; " + forever, Timeout: 2 * time.Second}
	return []conformance.Check{
		check("ResolveIsTheSameInEveryProcess", resolveIsStable),
		check("RunnerGetsItsConfigAndItsExitIsReported", runnerGetsItsConfig),
		check("ListTellsPhasesToALaterProcess", listTellsPhases),
		check("ListShowsOnlyTheOwnersWorkers", listIsByOwner),
		check("ALaterProcessLaunchesAPreparedWorker", laterProcessLaunches),
		check("OutputArrivesWhileTheWorkerRuns", outputIsLive),
		check("EndingAContextStopsNoWorker", contextStopsNoWorker),
		check("MissingWorkersAreNotFound", missingWorkers),
		check("DestroyEndsWaitAndOutput", destroyEndsCalls),
		check("DestroyWorksInEveryPhase", destroyInEveryPhase),
		check("DestroyInterruptsPrepare", destroyInterruptsPrepare),
		check("HooksRunInOrderBeforeTheRunner", hooksRunInOrder),
		check("AFailedPreinstallHookIsReported", failedHook("preinstall", profile.Spec{Preinstall: failing})),
		check("ASlowPreinstallHookIsReported", failedHook("preinstall", profile.Spec{Preinstall: slow})),
		check("AFailedPrerunHookIsReported", failedHook("prerun", profile.Spec{Prerun: failing})),
		check("ASlowPrerunHookIsReported", failedHook("prerun", profile.Spec{Prerun: slow})),
		check("OutputResumesFromEveryCursor", outputResumes),
		check("ParkedWorkersCanBeLaunchedLater", parking),
		check("StopLetsTheRunnerFinish", stopLetsRunnerFinish),
		check("StopKillsARunnerAfterItsGrace", stopKillsAfterGrace),
		check("AJobRunsAfterItsHookHasPassed", passedJobHook),
		check("AFailedJobHookEndsTheJob", failedJobHook(failing)),
		check("ASlowJobHookEndsTheJob", failedJobHook(slow)),
	}
}
