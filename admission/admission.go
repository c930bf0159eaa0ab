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
