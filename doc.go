// Package pitcrew turns a machine into pools of single-use GitHub Actions runners.
//
// A [Manager] serves a list of pools. Each [Pool] joins a profile (what a worker
// looks like, and how many there may be) to a backend (what runs it) and a
// GitHub scope (whose jobs it takes). Every worker runs one job and is
// destroyed, and a worker that has a job is never stopped unless the operator
// says so.
//
// The library logs through [log/slog], keeps no global state, installs no
// signal handler and never exits the process.
package pitcrew
