// Package simulation holds a seeded test of PitCrew's promises. It runs the
// real manager, listener and admitter against a simulated GitHub and host, on a
// virtual clock, through random jobs, reloads, faults and crashes.
//
// After each step no job has been lost or cancelled by a lapse, no worker has run two, the budget and
// max have held, and every waiting job has a reason. Once the faults stop, every job must run, the
// warm pools must settle, and a drain must leave nothing. A failure prints its seed and trace.
// A fault that a seed finds gets a named test in package scenario.
//
// A seed fixes what happens, though not how goroutines interleave, so a failure
// may take several runs to come back:
//
//	go test ./internal/lifecycle/simulation -seeds 20000
//	go test ./internal/lifecycle/simulation -run 'Promises/^1234$' -first 1234 -count 50
package simulation
