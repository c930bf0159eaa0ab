// Package backend defines what PitCrew needs from something that runs workers.
// Packages docker, tart and swarm implement it, and package backendtest checks
// any implementation against this contract.
//
// A manager resolves a profile's image, and then takes each worker through the
// methods of a [Backend]:
//
//	Prepare ─► Launch ─► Wait ─► Destroy
//
// Prepare runs while the worker's runner is being registered, so it gets no
// credential. Output is read from Launch on. After a restart, List is the truth
// about which workers exist.
//
// # Optional abilities
//
// Backend never gains a method. A backend may also be any of these:
//
//   - [Parker] keeps stopped workers.
//   - [Stopper] lets a runner report a job that is ended.
//   - [JobHookRunner] lets a hook refuse a job.
//   - [Pruner] removes old images.
//   - [Sampler] measures workers.
//   - [DiskMeter] lets a manager hold back before the disk is full.
//   - [UsageMeter] tells which worker takes the host's disk or memory.
//   - [CacheDropper] frees disk that caches hold.
//   - [Sizer] gives the size of an automatic budget.
//   - [ShellOpener] runs an operator's command in a worker.
//   - [Keeper] keeps the files of a failed job.
//   - [Surveyor] checks a spec before it is served.
//   - [ConfinementChecker] checks the rules that confine workers.
//
// [As] finds an ability, also in a backend that another one wraps.
package backend
