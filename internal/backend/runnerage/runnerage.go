// Package runnerage tells when a runner is so old that GitHub may refuse it.
package runnerage

import "time"

// Rule says why age matters, for a warning.
const Rule = "GitHub refuses a runner 30 days after a newer one is released"

const (
	// updateWindow is how long GitHub gives a runner to update after a new release.
	updateWindow = 30 * 24 * time.Hour
	// FirstYear is when the runner came out. An earlier date is a reproducible build's, such as 1970 or 1980.
	FirstYear = 2019
)

// IsOld reports whether a runner of that date is more than 30 days old. The zero time is not old.
func IsOld(date, now time.Time) bool {
	return date.Year() >= FirstYear && now.Sub(date) > updateWindow
}
