package reload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/daemon/feed"
)

const cacheUnsaved = "the fetched profiles and repository lists cannot be saved, so a restart during an outage would lose them: "

// publish saves the feeds and the locations, updates the snapshot, and logs the problems that were not there before.
func (r *Reloader) publish(before feed.Problems) {
	for _, f := range r.feeds {
		if before[f.ID].FetchErr != nil && r.problems[f.ID].FetchErr == nil {
			r.options.Logger.Info(f.Name + " can be fetched again")
		}
	}
	toLog := newProblems(before, r.problems).Warnings(r.feeds, r.current.Fetched)

	r.locations.save(r.current.StateDir)
	warnings := slices.Concat(r.problems.Warnings(r.feeds, r.current.Fetched), r.locations.warnings())
	if err := r.saveCache(); err != nil {
		warning := cacheUnsaved + err.Error()
		warnings = append(warnings, warning)
		logged := slices.ContainsFunc(r.Snapshot().Warnings, func(w string) bool { return strings.HasPrefix(w, cacheUnsaved) })
		if !logged {
			toLog = append(toLog, warning)
		}
	}
	for _, warning := range toLog {
		r.options.Logger.Warn("the config is not up to date", "detail", warning)
	}
	r.snapshot.Store(snapshotOf(r.current, warnings))
}

// newProblems returns the problems that are in after and not in before.
func newProblems(before, after feed.Problems) feed.Problems {
	added := feed.Problems{}
	for id, problem := range after {
		// One outage is one problem, however its errors differ.
		if before[id].FetchErr != nil {
			problem.FetchErr = nil
		}
		if fmt.Sprint(before[id].Invalid) == fmt.Sprint(problem.Invalid) {
			problem.Invalid = nil
		}
		added[id] = problem
	}
	return added
}

// saveCache writes the feeds' texts to the state directory, unless it already holds them.
func (r *Reloader) saveCache() error {
	cache := r.current.Fetched.WorthSaving(r.feeds, r.savedCache)
	if r.savedCache != nil && maps.Equal(r.savedCache, cache) {
		return nil
	}
	if err := cache.Save(r.current.StateDir); err != nil {
		return err
	}
	r.savedCache = cache
	return nil
}
