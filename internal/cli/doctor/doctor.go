// Package doctor checks each thing that leaves jobs queued. It first gathers facts from
// GitHub, the backends and the host, in parallel. Pure functions, named judge..., then turn
// the facts into findings. It leaves behind only the images that a manager would make,
// and touches nothing that a running manager holds.
package doctor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/profile"
)

// A Setup is what a manager would be run with.
type Setup struct {
	Sites    []Site
	Profiles []Profile
	// Known holds the findings from loading the config.
	Known []Finding

	StateDir, Instance string
	// LockDir is empty if the budget is not shared.
	LockDir     string
	Budget      profile.Quantities
	AutoBudget  bool
	MinFreeDisk int64 // as in pitcrew.Config

	// NoWorker skips the trials, in which a worker of each profile is started.
	NoWorker bool
	// Progress receives a line about a trial now and then, from any goroutine. Only trials need it.
	Progress func(profileName, line string)
}

// A Site is a scope, with one credential and the profiles that are served through it.
type Site struct {
	URL         string
	AllowPublic bool
	Specs       []profile.Spec
	// SecretHolders names those of its profiles that may hold secrets.
	SecretHolders []string
	// Client is nil if a finding in Known says why there is none.
	Client *access.Client
}

// A Profile is a profile and the backend that runs it.
type Profile struct {
	profile.Profile
	// Location names its engine, swarm or Tart home, which other profiles may share.
	Location string
	// Backend is nil if a finding in Known says why there is none.
	Backend Surveyor
	// Trial is nil for a kind of backend on which doctor starts no worker.
	Trial *Trial
}

// A Surveyor is a backend that can be checked.
type Surveyor interface {
	backend.Surveyor
	backend.Sizer
}

// Run makes every check except the one of labels. If ctx ends, it still cleans up before it returns.
func Run(ctx context.Context, s Setup) []Finding {
	manager := sync.OnceValue(func() managerFacts { return askManager(ctx, s.StateDir) })
	var sites []siteFacts
	var locations []locationFacts
	var folders []Finding
	var gathering sync.WaitGroup
	gathering.Go(func() {
		sites = inParallel(s.Sites, func(site Site) siteFacts { return gatherSite(ctx, site, s.Instance, manager) })
	})
	gathering.Go(func() {
		locations = surveyLocations(ctx, s.Profiles)
		runTrials(ctx, s, locations)
	})
	gathering.Go(func() { folders = checkFolders(ctx, s.StateDir, s.LockDir) })
	gathering.Go(func() { manager() })
	gathering.Wait()

	now := time.Now()
	findings := slices.Concat(s.Known, folders)
	for _, site := range sites {
		findings = append(findings, judgeSite(site, now)...)
	}
	for _, location := range locations {
		findings = append(findings, judgeLocation(location, s.MinFreeDisk, newestRunner(sites), now)...)
	}
	findings = append(findings, judgeBudget(s, locations)...)
	return merge(append(findings, judgeManager(manager(), s.Profiles, findings, now)...))
}
