package workflow

import (
	"errors"
	"time"
)

// Parse reads a workflow file. Its error is an [*Error].
func Parse(data []byte) (*File, error) { return nil, errors.ErrUnsupported }

// The keys of the metadata comments, as they are written.
const (
	KeyOwner      = "owner"
	KeyExpires    = "expires"
	KeyRiskTier   = "risk-tier"
	KeyTags       = "tags"
	KeyCostBudget = "cost-budget"
	KeyCatchUp    = "catch-up"
)

// Metadata is what a file's comments say about it. A value that is absent or unreadable is zero.
type Metadata struct {
	// Owner is a login, ORG/TEAM, an address or a name, with no leading @. Several are joined by ", ".
	Owner string
	// Expires is the first moment at which the schedule is expired: for a date, the end of that day in UTC.
	Expires      time.Time
	NeverExpires bool
	// RiskTier is "low", "medium" or "high".
	RiskTier string
	Tags     []string
	Budget   *Budget
	CatchUp  bool
	// Lines has the line of each key that is present, readable or not.
	Lines map[string]int
}

// Owners splits Owner into its names.
func (m Metadata) Owners() []string { return nil }

// Expired reports whether the schedule has expired by now.
func (m Metadata) Expired(now time.Time) bool { return false }

// Text returns a key's value in its standard form, such as "2027-03-31" or "never". Empty means none.
func (m Metadata) Text(key string) string { return "" }

// Set reads a value as people type it, and stores it under a key. An error changes nothing.
func (m *Metadata) Set(key, value string) error { return errors.ErrUnsupported }

// Comments returns the comment lines that say m, each with its newline.
func (m Metadata) Comments() string { return "" }

// Budget is what a schedule may cost.
type Budget struct {
	// Amount is in Currency, an ISO code such as USD. With no Currency, it is in minutes.
	Amount   float64
	Currency string
	// PerRun is false for a monthly budget.
	PerRun bool
}

// String is the standard form, such as "30 min/run" or "5 USD/month".
func (b Budget) String() string { return "" }

// Change is an edit of a workflow file. What is left zero stays as it is.
type Change struct {
	// Entry is the entry that Cron, Timezone, RemoveTimezone and Remove apply to, counted from 1.
	// Zero means the only one.
	Entry          int
	Cron, Timezone string
	RemoveTimezone bool
	// Add appends an entry with Cron and Timezone instead. Remove removes the entry, unless it is the last.
	Add, Remove bool
	// Metadata has new values by key, as people type them. An empty one removes the comment.
	Metadata map[string]string
}

// Edit returns the file with a change made, and no other byte touched. If the file already says so,
// it comes back as it is. The result is parsed again, and refused unless the change is all that differs.
//
// Where github.event.schedule is compared with the old cron, the comparison changes with it.
// If that cannot be done with certainty, the edit is refused.
func Edit(data []byte, change Change) ([]byte, error) { return nil, errors.ErrUnsupported }
