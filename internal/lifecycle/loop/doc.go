// Package loop runs a manager's pools: it takes each worker from its creation to
// its removal, and reports on the way. Package plan makes the decisions, and this
// one does the I/O.
//
// One goroutine owns the state of every pool. It does no I/O and does not poll.
// It repeats three things:
//
//  1. Apply the facts that have arrived (facts.go). A fact is the result of a
//     call, a report from GitHub, a request of the Manager or a timer that is due.
//  2. Ask the plan of each pool that has changed what to do (step.go).
//  3. Start each action as an effect: a goroutine that makes one call, and posts
//     its result as a fact (actions.go).
//
// Each fact's type is declared right after the function that posts it.
//
// A worker's output is read outside the loop (worker_output.go). Only the runner's few signs become facts.
//
// A job's path is session.go (GitHub assigns it), admission.go (a worker is granted),
// worker_launch.go, worker_follow.go and worker_remove.go. A new config enters in
// config.go, and a changed spec or image goes on to rollout.go.
package loop
