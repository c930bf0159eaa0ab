package docker

import (
	"fmt"
	"slices"
	"time"

	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/internal/backend/runnerage"
)

// An runnerOrigin is the image that a runner is taken to be as old as.
type runnerOrigin struct {
	name    string
	created time.Time
	layers  []string
}

func originOf(name string, found *image.InspectResponse) runnerOrigin {
	created, _ := time.Parse(time.RFC3339Nano, found.Created) // an image need not have a date
	return runnerOrigin{name, created, found.RootFS.Layers}
}

// nearestBase returns the base that a built image stands on, or else that image.
// Those that it only copies from say nothing of its runner.
func (o runnerOrigin) nearestBase(bases []runnerOrigin) runnerOrigin {
	var nearest runnerOrigin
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
func (o runnerOrigin) warnings(now time.Time) []string {
	if !runnerage.IsOld(o.created, now) {
		return nil
	}
	return []string{fmt.Sprintf("the image %s was created on %s, more than 30 days ago: %s, so use a newer image if there is one",
		o.name, o.created.UTC().Format(time.DateOnly), runnerage.Rule)}
}
