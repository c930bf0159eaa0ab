// Package pitcrew turns a machine into pools of single-use GitHub Actions runners.
//
// A [Manager] serves a list of pools. Every worker runs one job and is
// destroyed, and a worker that has a job is never stopped unless the operator
// says so. Each [Pool] joins three things:
//
//   - a profile: what a worker looks like, and how many there may be ([profile.Fixed], [profile.Scheduled]);
//   - a backend: what runs it (packages docker, tart and swarm, or any [backend.Backend]);
//   - a scope: whose jobs it takes ([github.NewScope]).
//
// List the pools in a [Config], and call [New] and [Manager.Run]. With a
// Budget in the config, the profiles share the host by the rules of package [admission].
//
// To start from a pitcrew.yml instead, and get all that "pitcrew run" does, such as reloads,
// history, metrics and the console, use [github.com/pitcrew/pitcrew/cmd/daemon].
//
// # While it runs
//
// [Manager.Apply] changes the config at the cost of no job, and [Manager.Pause]
// stops a profile from taking new ones. [Manager.Status] says what every pool is
// doing, and why any job waits. Observers and a recorder, both of package
// [lifecycle], receive events and workers' output.
//
// Workers outlive the process. After a crash or [Manager.Detach], the next
// manager with the same StateDir adopts them. [Manager.Teardown] removes an
// installation for good.
//
// # Embedding
//
// The library logs through [log/slog], keeps no global state, installs no
// signal handler and never exits the process. Packages githubtest and
// backendtest run a whole manager in memory, also under [testing/synctest].
package pitcrew
