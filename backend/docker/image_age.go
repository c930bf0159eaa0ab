package docker

import (
	"fmt"
	"slices"
	"time"

	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/internal/backend/runnerage"
)

// An origin is the image that a runner is taken to be as old as.
type origin struct {
	name    string
	created time.Time
	layers  []string
}

func originOf(name string, found *image.InspectResponse) origin {
	created, _ := time.Parse(time.RFC3339Nano, found.Created) // an image need not have a date
	return origin{name, created, found.RootFS.Layers}
}

// beneath returns the base that a built image stands on, or else that image.
// Those that it only copies from say nothing of its runner.
func (o origin) beneath(bases []origin) origin {
	var nearest origin
	for _, base := range bases {
		depth := len(base.layers)
		isBeneath := depth <= len(o.layers) && slices.Equal(base.layers, o.layers[:depth])
		if isBeneath && depth > len(nearest.layers) {
			nearest = base
		}
	}
	if len(nearest.layers) == 0 {
		return o
	}
	return nearest
}

// warnings has the same words from day to day, so that they are logged once.
func (o origin) warnings(now time.Time) []string {
	if !runnerage.IsOld(o.created, now) {
		return nil
	}
	return []string{fmt.Sprintf("the image %s was created on %s, more than 30 days ago: %s, so use a newer image if there is one",
		o.name, o.created.UTC().Format(time.DateOnly), runnerage.Rule)}
}
