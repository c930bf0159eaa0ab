// Package admission decides which pools may start workers on a host, so that
// profiles share one budget and no grant exceeds it.
//
// [InMemory] serves the managers of one process, and [FileLock] those of
// several. Both run one pure planner. Package admissiontest holds any
// [Admitter] to their contract.
//
// A manager joins once, as a [Member]. Whenever its demand or its workers
// change, it syncs its whole [State] and gets a [Decision], with a [Grant] for
// each pool. Demand that does not fit is no error: it is [Withheld], for a [Reason].
//
// # Who goes first
//
//  1. Waiting jobs inside their profile's reservation.
//  2. Other waiting jobs, by the lowest weighted share of the budget.
//  3. Warm workers.
//
// A job that does not fit has capacity set aside for it as that frees up, and
// spare workers give way if that makes it fit. No worker with a job is ever
// asked to. [Check] refuses policies that a budget could never honour.
//
// # Leases outlive their process
//
// So do workers. [DeadOwners] lists who has left leases in a shared ledger, and
// [Forget] releases them.
package admission
