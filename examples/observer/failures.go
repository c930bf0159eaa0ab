package main

import (
	"fmt"
	"slices"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// failures is an observer that tells of each job that fails. It needs no lock,
// as it has a goroutine to itself, and notify may be as slow as a chat's webhook.
type failures struct {
	notify func(message string)
	recent []string // the ids of the last jobs told of, as GitHub may repeat an event
}

const remembered = 100

func (f *failures) Observe(e lifecycle.Event) {
	if e.Missed > 0 {
		f.notify(fmt.Sprintf("missed %d events, which may have held failures", e.Missed))
	}
	if e.Kind != lifecycle.JobCompleted || e.Job.Result != "failed" || slices.Contains(f.recent, e.Job.ID) {
		return
	}
	f.recent = append(f.recent[max(len(f.recent)+1-remembered, 0):], e.Job.ID)
	// Quoted, as whoever wrote the workflow wrote the name.
	f.notify(fmt.Sprintf("%q of %s failed on %s", e.Job.Name, e.Job.Repository, e.Profile))
}
