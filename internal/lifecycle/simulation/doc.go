// Package simulation holds a seeded test of PitCrew's promises. It runs the
// real manager, listener and admitter against a simulated GitHub and host, on a
// virtual clock, through random jobs, reloads, faults and crashes.
// A fault that a seed finds gets a named test in package scenario.
//
// A seed fixes what happens, though not how goroutines interleave, so a failure
// may take several runs to come back:
//
//	go test ./internal/lifecycle/simulation -seeds 20000
//	go test ./internal/lifecycle/simulation -run 'Promises/^1234$' -first 1234 -count 50
package simulation
