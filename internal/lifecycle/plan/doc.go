// Package plan holds a pool's state and every decision about it. It does no
// I/O, reads no clock and draws no random number.
//
// Facts enter through the methods of [Pool]. [Next] turns the state and the
// time into actions, and changes nothing. [Pool.Apply] notes that an action has
// begun; its result comes back as another fact.
//
// Start at [Next], which lists the rules in order. A worker's states are in
// state.go and state_rules.go. These files hold each subject:
//
//   - How many jobs wait: report.go, demand.go, backlog.go, session.go, advertise.go
//   - Launching a worker: shortfall.go, admit.go, start.go, worker_calls.go, results.go
//   - Its job, and its end: job_start.go, job_hook.go, job_end.go, exit.go, deadline.go, retire.go, dismiss.go
//   - A change of spec or image: resolve.go, revision.go, rollout.go, trial.go, rollout_proof.go,
//     job_start.go (a job proves a revision), retire.go (older workers are replaced), withdraw.go
//   - Faults: failure.go, hold.go, audit.go, adopt.go, renamed_scope.go
//   - The host's disk and memory: disk_watch.go, quota.go, memory_watch.go
package plan
