package admission

import (
	"context"

	"github.com/pitcrew/pitcrew/profile"
)

// An Admitter keeps the account of one host. The simplest way to write one is to
// wrap [InMemory] or [FileLock]. admissiontest.Run checks the comments of its
// methods, those of [Member], and these rules:
//
//   - No grant takes the host above any quantity of its budget or limits.
//   - With no budget, only each policy's Max applies.
//   - Max counts the leases of every scope, leaving ones too.
//   - A firm reservation is never lent, so its jobs start at once.
//   - A job that does not fit is next in line: what frees up is set aside for it, and is not
//     lent.
//   - Profiles that compete converge on shares in proportion to their weights.
//   - A profile that can never start is withheld as TooLarge, and blocks no other.
//   - A pool with no policy is granted nothing, and is charged until it drains.
//   - Spare workers are retired for a job only if it then fits, and never for a warm worker.
//   - If a spare worker takes a job in place of retiring, another is asked.
//   - A firm reservation protects spare workers, up to its amount, from other profiles' jobs.
//   - Above the budget, spare workers are retired, and working ones are left to finish.
//   - A pool advertises what it could run within its Max and its share, one more to get in
//     line, and never 0.
//   - Members share one line: one that frees a lease does not get ahead of another that waits.
//   - If members give different budgets, the smallest applies, with a warning.
//   - A member that has joined and not yet synced holds nobody up.
type Admitter interface {
	// Join enters a manager, for all of its pools. It refuses an owner that is not
	// valid, or that has joined and not closed.
	Join(ctx context.Context, req JoinRequest) (Member, error)
}

// JoinRequest identifies a manager.
type JoinRequest struct {
	// Owner is the installation's id, which stays the same across restarts: up
	// to 64 letters, digits, dashes and underscores. One member has it at a time.
	Owner string
}

// A Member is one manager's place in an Admitter.
type Member interface {
	// Sync takes the member's whole state and decides what it may do. A lease
	// that is absent is released, and one that is unknown is adopted, even
	// above the budget. A granted start is charged until the next Sync.
	//
	// Grants happen only here, one call at a time, so that none can cross a
	// change of demand. Sync does not change s, and the caller does not change
	// it afterwards.
	//
	// It returns one grant for each pool, in order. A grant has a reason exactly
	// if some of the pool's demand waits. Sync returns an error for a negative
	// count, and after Close. It returns the context's error if that has ended.
	Sync(ctx context.Context, s State) (Decision, error)
	// Changed receives when another member has changed something, so that Sync
	// may answer differently. It may be nil only if there can be no other member.
	Changed() <-chan struct{}
	// Close withdraws the member's demand. Its leases still count against the budget, with
	// a warning, until the same owner joins again and syncs. Calling it again is no error.
	Close() error
}

// State is all that a member holds and wants.
type State struct {
	// Budget is what the host has. Empty means no limit but each policy's Max.
	Budget profile.Quantities `json:"budget,omitempty"`
	// Limits are what backends impose. They bind as the budget does.
	Limits profile.Quantities `json:"limits,omitempty"`
	// Policies has an entry for each profile.
	Policies []Policy `json:"policies,omitempty"`
	// Pools includes those of removed profiles that still hold leases. They
	// have no policy, and are granted nothing.
	Pools []Pool `json:"pools,omitempty"`
}

// Policy is one profile's claim on the host.
type Policy struct {
	Profile string `json:"profile"`
	// Cost is the charge for each new worker. Only quantities in the budget count.
	Cost profile.Quantities `json:"cost,omitempty"`
	// Max limits the leases of all the profile's pools together.
	Max int `json:"max"`
	// Reserved is how many workers' cost is kept for the profile, up to Max.
	Reserved int `json:"reserved,omitempty"`
	// Borrowable lends the reservation while it is unused.
	Borrowable bool `json:"borrowable,omitempty"`
	// Weight is the profile's part of a contested budget. Zero means 1.
	Weight int `json:"weight,omitempty"`
}

// Pool is one profile's demand and leases at one scope.
type Pool struct {
	Profile string `json:"profile"`
	Scope   string `json:"scope,omitempty"`
	// Jobs is how many more workers the pool wants for waiting jobs.
	Jobs int `json:"jobs,omitempty"`
	// Warm is how many more it wants beyond those.
	Warm   int      `json:"warm,omitempty"`
	Leases []Leases `json:"leases,omitempty"`
}

// Leases counts a pool's workers of one cost by what they are doing.
type Leases struct {
	Cost profile.Quantities `json:"cost,omitempty"`
	// Working workers run a job, or are meant for one that is waiting.
	Working int `json:"working,omitempty"`
	// Spare workers are warm, or becoming so, beyond the pool's jobs. They can give way.
	Spare int `json:"spare,omitempty"`
	// Leaving workers are on their way out, and will soon free their lease.
	Leaving int `json:"leaving,omitempty"`
}
