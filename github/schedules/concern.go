package schedules

import (
	"fmt"
	"strings"
)

// A Concern is something that is wrong with a schedule, or that cannot be told.
type Concern struct {
	Kind ConcernKind `json:"kind"`
	// Unknown means that it cannot be told. In a sweep, that opens no issue and closes none.
	Unknown bool   `json:"unknown,omitempty"`
	Message string `json:"message"`
}

// A ConcernKind says what a [Concern] is about.
type ConcernKind string

// The kinds of concern. Only a sweep judges budgets, and only [Client.Status] the last three.
const (
	ConcernExpired    ConcernKind = "expired"     // it has expired, and still runs
	ConcernDisabled   ConcernKind = "disabled"    // GitHub does not fire it, though nobody paused it
	ConcernFailed     ConcernKind = "failed"      // its last run failed
	ConcernOverdue    ConcernKind = "overdue"     // a run is later than the grace
	ConcernBudget     ConcernKind = "budget"      // it has cost more than it may
	ConcernDropped    ConcernKind = "dropped"     // a run never came, though a later one did
	ConcernInactivity ConcernKind = "inactivity"  // GitHub is about to disable it
	ConcernNeverFires ConcernKind = "never_fires" // it has no time to come
)

const disabledForInactivity = "GitHub disabled it after 60 days without activity in the repository: resume it"

func judgeRun(run Run) []Concern {
	switch run.Conclusion {
	case "failure", "timed_out", "startup_failure":
		return concern(ConcernFailed, "its last run ended with %s: %s", strings.ReplaceAll(run.Conclusion, "_", " "), run.URL)
	}
	return nil
}

func concern(kind ConcernKind, format string, args ...any) []Concern {
	return []Concern{{Kind: kind, Message: fmt.Sprintf(format, args...)}}
}

func unknown(kind ConcernKind, format string, args ...any) []Concern {
	return []Concern{{Kind: kind, Unknown: true, Message: fmt.Sprintf(format, args...)}}
}
