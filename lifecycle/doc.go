// Package lifecycle holds what a manager reports about its pools and workers, in three forms:
//
//   - A [Status] is the whole manager at one moment, with each pool's [Health]: whether it
//     serves, and why its jobs wait.
//   - An [Observer] is handed an [Event] for everything that happens.
//   - A [Recorder] is handed each worker's output.
//
// Neither of the last two can delay a launch. Package history is both, and keeps what it gets in SQLite.
//
// # A worker's life
//
// A worker goes through each [State] from left to right, runs at most one job, and ends for a [Cause]:
//
//	preparing ─► stopped ─► starting ─► idle ─► busy ─► removing
//	    └───────────────────────┘         └─► retiring ─┘
//
// Later versions add kinds of event, reasons and causes, so ignore those that you do not know.
package lifecycle
