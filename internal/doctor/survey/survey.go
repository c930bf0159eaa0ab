// Package survey holds the facts that a backend gathers for `pitcrew doctor`.
// Each error and warning names its cause, and then the way out if it knows one.
package survey

import (
	"context"
	"time"
)

// A Report is what a backend finds of itself and of one spec, having changed nothing.
type Report struct {
	// Down is why it can run no worker at all. The other fields are then empty.
	Down error
	// Product says what answered, such as "Docker 28.3.0".
	Product string
	// Ahead is how far the workers' clock is ahead of this host's. Nil means that the backend does not tell.
	Ahead *time.Duration
	// Unfit is why it can make no worker of the spec's shape.
	Unfit error
	// Ignored has a warning for each limit that it will not enforce.
	Ignored []string
	Image   Image
	// FreeDisk measures the workers' disk. Nil means that the backend has no one disk.
	FreeDisk func(context.Context) (int64, error)
}

// Image is what is known of a spec's image without fetching or starting it.
type Image struct {
	Name string
	// Missing is why it cannot be had, and Unproven why that is unknown.
	Missing, Unproven error
	// Where continues a sentence about an image that can be had, as in "is on the engine".
	Where    string
	Warnings []string

	// Unseen is why its runner was not looked at. The rest is then empty.
	Unseen error
	// Unusable is why it can start no runner.
	Unusable error
	// Runner is the version of its runner. Empty means unknown.
	Runner string
	// Created is zero for an image with no true date.
	Created time.Time
}

// Ahead returns how far, at the least, a clock is ahead of this host's, given a time
// that it told between sent and received. One that is behind gives a negative result.
func Ahead(told, sent, received time.Time) time.Duration {
	return max(told.Sub(received), 0) + min(told.Sub(sent), 0)
}
