package plan

import (
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// MaxKept is how many failed jobs' files an installation keeps on one host.
const MaxKept = 10

// WorthKeeping reports whether a worker ended in a way that its files may explain. result is its job's, and empty
// if that is unknown. The files of a job that took too much disk must go, and an operator who ends a job knows why.
func WorthKeeping(cause lifecycle.Cause, hadJob bool, result string) bool {
	switch cause {
	case lifecycle.CauseFinished, lifecycle.CauseHung, lifecycle.CauseAbandoned:
		return result == "failed"
	case lifecycle.CauseOutOfMemory, lifecycle.CauseCrashed, lifecycle.CauseSignal, lifecycle.CauseJobTimeout:
		return hadJob && result != "succeeded"
	}
	return false
}

// SplitKept divides a host's kept files into those that stay, the newest first, and those that have expired or are too many.
func SplitKept(all []backend.Kept, now time.Time) (stay, surplus []backend.Kept) {
	newestFirst := slices.SortedFunc(slices.Values(all), NewestKeptFirst)
	for _, kept := range newestFirst {
		if kept.Until.After(now) && len(stay) < MaxKept {
			stay = append(stay, kept)
		} else {
			surplus = append(surplus, kept)
		}
	}
	return stay, surplus
}

// NewestKeptFirst orders kept files.
func NewestKeptFirst(a, b backend.Kept) int { return b.Since.Compare(a.Since) }
