package docker

import (
	"fmt"
	"slices"
	"time"

	"github.com/docker/docker/api/types/image"

	"github.com/pitcrew/pitcrew/internal/backend/runnerage"
)

// A runnerOrigin is the image whose creation date is taken as the runner's.
type runnerOrigin struct {
	name    string
	created time.Time
	layers  []string
}

func originOf(name string, found *image.InspectResponse) runnerOrigin {
	created, _ := time.Parse(time.RFC3339Nano, found.Created) // an image need not have a date
	return runnerOrigin{name, created, found.RootFS.Layers}
}

// nearestBase returns the base whose layers a built image extends, or else the image itself. A base that the build
// only copies from says nothing about the runner.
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

// warnings warns of an old image. The text is the same every day, so that it is logged once.
func (o runnerOrigin) warnings(now time.Time) []string {
	if !runnerage.IsOld(o.created, now) {
		return nil
	}
	return []string{fmt.Sprintf("the image %s was created on %s, more than 30 days ago: %s, so use a newer image if there is one",
		o.name, o.created.UTC().Format(time.DateOnly), runnerage.Rule)}
}
