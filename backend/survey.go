package backend

import (
	"context"
	"time"

	"github.com/pitcrew/pitcrew/profile"
)

// A Surveyor is a Backend that can tell beforehand whether it could run a spec's
// workers. A manager never asks: this is for checks such as `pitcrew doctor`.
type Surveyor interface {
	// Survey fetches no image, starts no worker and leaves nothing behind. The
	// spec's defaults are filled in.
	Survey(ctx context.Context, spec profile.Spec) Survey
}

// A ConfinementChecker is a Backend that can look at the rules that confine its workers.
type ConfinementChecker interface {
	// CheckConfinement returns an error unless the rules for a request that has
	// been resolved are in force. It sends no packet. Workers that are not meant
	// to be confined are no error.
	CheckConfinement(ctx context.Context, req ResolveRequest) error
}

// A Survey is what a backend finds of itself and of one spec. Each error and
// warning names its cause, and then the way out if it knows one.
type Survey struct {
	// Down is why it can run no worker at all. The other fields are then empty.
	Down error
	// Product says what answered, such as "Docker 28.3.0".
	Product string
	// Ahead is how far the workers' clock is ahead of this host's. Nil means that the backend does not tell.
	Ahead *time.Duration
	// Unfit is why it can make no worker of the spec's shape.
	Unfit error
	// Reach says what the spec's jobs can reach, and continues "jobs reach". Empty means that the backend does not tell.
	Reach string
	// Confined reports that Reach depends on rules that a [ConfinementChecker] can check.
	Confined bool
	// Unconfinable is why it cannot hold workers to the spec's Allow.
	Unconfinable error
	// Warnings has one for each limit that it will not enforce.
	Warnings []string
	Image    ImageSurvey
	// FreeDisk measures the workers' disk. Nil means that the backend has no one disk.
	FreeDisk func(context.Context) (int64, error)
}

// An ImageSurvey is what is known of a spec's image without fetching or starting it.
type ImageSurvey struct {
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
