// Package waiting words what is known of the jobs that wait for a pool. GitHub tells
// a pool only of those that it has room for, so many such figures are lower bounds.
package waiting

import (
	"strconv"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// Mark returns a figure, with a + if it is a lower bound.
func Mark(figure string, lowerBound bool) string {
	if lowerBound {
		return figure + "+"
	}
	return figure
}

// IsLowerBound reports whether GitHub may hold more jobs for a pool than its Waiting counts.
func IsLowerBound(p lifecycle.PoolStatus) bool {
	return p.Full() || p.Condition == lifecycle.Paused || p.Condition == lifecycle.Draining
}

// Count words how many jobs wait, as in "3", "3+" or "?".
func Count(p lifecycle.PoolStatus) string {
	if p.Waiting == nil {
		return "?"
	}
	return Mark(strconv.Itoa(*p.Waiting), IsLowerBound(p))
}

// OnGitHub says how long a pool has been full, and what that means for its jobs. It is empty unless the pool is full.
func OnGitHub(p lifecycle.PoolStatus, now time.Time) string {
	if !p.Full() {
		return ""
	}
	length := max(0, now.Sub(p.FullSince)).Truncate(time.Second).String()
	full := "full for " + length
	if p.Condition == lifecycle.Failing || p.Reason == lifecycle.ReasonLowDisk {
		full = "no room for a new job for " + length // though no worker may be running
	}
	if p.HandedBack {
		return full + ", so its jobs wait on GitHub and keep their place in line"
	}
	return full + ", so more jobs may be waiting on GitHub"
}
