// Package admission decides which pools may start workers on a host.
package admission

import (
	"context"

	"github.com/pitcrew/pitcrew/profile"
)

// An Admitter keeps the account of one host.
type Admitter interface {
	// Join enters a manager, for all of its pools.
	Join(ctx context.Context, req JoinRequest) (Member, error)
}

// JoinRequest identifies a manager.
type JoinRequest struct {
	// Owner is the installation's id, which stays the same across restarts.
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
	Sync(ctx context.Context, s State) (Decision, error)
	// Changed receives when another member has changed something, so that Sync
	// may answer differently. It may be nil.
	Changed() <-chan struct{}
	// Close withdraws the member's demand. Its leases stay charged.
	Close() error
}

// State is all that a member holds and wants.
type State struct {
	// Budget is what the host has. Empty means no limit but each policy's Max.
	Budget profile.Quantities
	// Policies has an entry for each profile.
	Policies []Policy
	// Pools includes those of removed profiles that still hold leases. They
	// have no policy, and are granted nothing.
	Pools []Pool
}

// Policy is one profile's claim on the host.
type Policy struct {
	Profile string
	// Cost is the charge for each new worker. Only quantities in the budget count.
	Cost profile.Quantities
	// Max limits the leases of all the profile's pools together.
	Max int
	// Reserved is how many workers' cost is kept for the profile.
	Reserved int
	// Borrowable lends the reservation while it is unused.
	Borrowable bool
	// Weight is the profile's part of a contested budget. Zero means 1.
	Weight int
}

// Pool is one profile's demand and leases at one scope.
type Pool struct {
	Profile string
	Scope   string
	// Jobs is how many more workers the pool wants for waiting jobs.
	Jobs int
	// Warm is how many more it wants beyond those.
	Warm   int
	Leases []Leases
}

// Leases counts a pool's workers of one cost by what they are doing.
type Leases struct {
	Cost profile.Quantities
	// Working workers run a job, or are meant for one that is waiting.
	Working int
	// Spare workers are warm, or becoming so, beyond the pool's jobs. They can give way.
	Spare int
	// Leaving workers are on their way out, and will soon free their lease.
	Leaving int
}

// Decision is the answer to a State.
type Decision struct {
	// Grants has an entry for each of State.Pools, in the same order.
	Grants []Grant
}

// Grant is what one pool may and must do.
type Grant struct {
	// Start is how many workers the pool may start, for its jobs first.
	Start int
	// Retire is how many of its spare workers must give way.
	Retire int
	// Advertise is the number of jobs that GitHub may assign to the pool,
	// running ones included. It is at least 1, as 0 strands jobs.
	Advertise int
	// Withheld says why the rest of the pool's demand waits. It is the zero
	// value if nothing does.
	Withheld Withheld
}

// Withheld explains demand that has not been granted.
type Withheld struct {
	Reason Reason `json:"reason"`
	// Detail says the same in words.
	Detail string `json:"detail"`
}

// Reason is a stable code for why demand waits.
type Reason string

// The reasons that admission gives.
const (
	AtMax Reason = "at_max" // the profile has as many workers as it may
)
