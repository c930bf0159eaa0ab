package admission

import "github.com/pitcrew/pitcrew/profile"

// Decision is the answer to a State.
type Decision struct {
	// Grants has an entry for each of State.Pools, in the same order.
	Grants []Grant
	// Budget accounts for each quantity, by name, with these grants made.
	Budget []Usage
	// Warnings are for the operator, such as that members disagree on the budget.
	Warnings []string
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
	// Guarantee is what the profile can count on.
	Guarantee Guarantee
	// Withheld says why the rest of the pool's demand waits. It is the zero
	// value if nothing does.
	Withheld Withheld
}

// Withheld explains demand that has not been granted.
type Withheld struct {
	Reason Reason `json:"reason"`
	// Needs is how much more must come free for the next worker to start.
	Needs profile.Quantities `json:"needs,omitempty"`
	// Behind is the profile at the head of the line, if that is another.
	Behind string `json:"behind,omitempty"`
}

// Reason is a stable code for why demand waits.
type Reason string

// The reasons that admission gives.
const (
	AtMax       Reason = "at_max"       // the profile has as many workers as it may
	MakingRoom  Reason = "making_room"  // workers that are leaving will make it fit
	NextInLine  Reason = "next_in_line" // what it needs is set aside for it as jobs end
	Queued      Reason = "queued"       // another profile is served first
	Reserved    Reason = "reserved"     // what is unused is firmly reserved for others
	NoSpare     Reason = "no_spare"     // it runs on spare capacity, and there is none
	OverBudget  Reason = "over_budget"  // the host is above its budget, and is draining
	TooLarge    Reason = "too_large"    // it costs more than it can ever be granted
	Unaccounted Reason = "unaccounted"  // waiting for another process to report what it uses
)

// Guarantee is what a profile's waiting job can count on.
type Guarantee string

// The guarantees, strongest first. The first two hold for as many workers as are reserved.
const (
	StartAtOnce   Guarantee = "start_at_once"   // a firm reservation
	NextFreed     Guarantee = "next_freed"      // a borrowable reservation
	FairShare     Guarantee = "fair_share"      // a weighted share, and a bounded wait
	SpareOnly     Guarantee = "spare_only"      // it fits only while others leave reservations unused
	IsolationOnly Guarantee = "queue_isolation" // no budget covers it
)

// Usage accounts for one quantity of the budget. Held, Reserved, SetAside and
// Free add up to Total, unless the first two exceed it.
type Usage struct {
	Quantity string  `json:"quantity"`
	Total    float64 `json:"total"`
	Held     float64 `json:"held"`
	// Lent is the part of Held that is borrowed from reservations.
	Lent float64 `json:"lent"`
	// Reserved is the unused part of firm reservations.
	Reserved float64 `json:"reserved"`
	// SetAside is kept for jobs that wait.
	SetAside float64  `json:"set_aside"`
	Free     float64  `json:"free"`
	Holders  []Holder `json:"holders,omitempty"`
}

// Holder is a profile's part of what is held.
type Holder struct {
	Profile string  `json:"profile"`
	Amount  float64 `json:"amount"`
	// Owner is empty if the profile is the asking member's own.
	Owner string `json:"owner,omitempty"`
	// Absent reports that the owner is not running, or is stuck.
	Absent bool `json:"absent,omitempty"`
}
