package docker

import (
	"fmt"
	"slices"
	"time"

	"github.com/docker/docker/api/types/image"
)

const (
	// updateWindow is how long GitHub gives a runner to update after a new release.
	updateWindow = 30 * 24 * time.Hour
	// firstRunnerYear is when the runner came out. An earlier date is a reproducible build's, such as 1970 or 1980.
	firstRunnerYear = 2019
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
	nearest, depth := o, 0
	for _, base := range bases {
		if n := len(base.layers); n > depth && n <= len(o.layers) && slices.Equal(base.layers, o.layers[:n]) {
			nearest, depth = base, n
		}
	}
	return nearest
}

// warnings has the same words from day to day, so that they are logged once.
func (o origin) warnings(now time.Time) []string {
	if o.created.Year() < firstRunnerYear || now.Sub(o.created) <= updateWindow {
		return nil
	}
	return []string{fmt.Sprintf("the image %s was created on %s, more than 30 days ago: GitHub refuses a runner 30 days after a newer one is released, so use a newer image if there is one",
		o.name, o.created.UTC().Format(time.DateOnly))}
}
