package demo

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

// A scenario shows one thing in a few seconds. It has a manager of its own, and
// shares GitHub, the backend and the state directory with the other scenarios.
type scenario struct {
	title string
	// config needs only each pool's profile. The environment adds the backend, the
	// scope, the state directory, the logger, its observer and history.
	config pitcrew.Config
	// batches are in order of time.
	batches []batch
	// compareWaits ends the scenario with each profile's waits, side by side.
	compareWaits bool
}

// A batch is jobs that are queued on GitHub together.
type batch struct {
	// at counts from when every pool is ready and warm.
	at     time.Duration
	runsOn string
	name   string
	// matrix is how many such jobs arrive together. Zero means one.
	matrix int
	// duration is how long each job runs. Zero means until it has restored its cache, or else until another manager has adopted it.
	duration time.Duration
	// result is how each job ends. Empty means that it succeeds.
	result githubtest.Phase
	// restores makes each job restore a cache through the mirror.
	restores bool
	// afterEarlier holds the jobs back until all earlier ones have ended.
	afterEarlier bool
	// whileManagerDown stops the manager before the jobs come, and starts another after.
	whileManagerDown bool
}

func scenarios() []scenario {
	const ms = time.Millisecond
	small := pitcrew.Pool{Profile: profile.Fixed(profile.Spec{Name: "small"}, profile.Capacity{Max: 3})}
	large := pitcrew.Pool{Profile: profile.Fixed(profile.Spec{Name: "large"}, profile.Capacity{Max: 1})}
	config := pitcrew.Config{Pools: []pitcrew.Pool{small, large}}
	lint := pitcrew.Pool{Profile: profile.Fixed(profile.Spec{Name: "lint", Admission: profile.Admission{Reserved: 1}}, profile.Capacity{Max: 4})}
	build := pitcrew.Pool{Profile: profile.Fixed(profile.Spec{Name: "build"}, profile.Capacity{Max: 9})}
	tier := func(name string, capacity profile.Capacity) pitcrew.Pool {
		return pitcrew.Pool{Profile: profile.Fixed(profile.Spec{Name: name, Preinstall: profile.Hook{Script: "sleep 1"}}, capacity)}
	}
	return []scenario{
		{
			title:  "Each job gets a fresh worker, which is destroyed whatever the result",
			config: config,
			batches: []batch{
				{at: 300 * ms, runsOn: "small", name: "lint", duration: 800 * ms},
				{at: 1150 * ms, runsOn: "large", name: "build", duration: 800 * ms},
				{at: 2000 * ms, runsOn: "small", name: "flaky test", duration: 700 * ms, result: githubtest.Failed},
			},
		},
		{
			title:  "Jobs beyond a profile's max wait their turn, and do not delay other profiles",
			config: config,
			batches: []batch{
				{at: 300 * ms, runsOn: "small", name: "test", matrix: 7, duration: 900 * ms},
				{at: 900 * ms, runsOn: "large", name: "release", duration: 1500 * ms},
			},
		},
		{
			title:  "Under one budget, a profile with a reservation starts at once while another is overloaded",
			config: pitcrew.Config{Pools: []pitcrew.Pool{build, lint}, Budget: profile.Quantities{profile.Units: 4}},
			batches: []batch{
				{at: 300 * ms, runsOn: "build", name: "compile", matrix: 9, duration: 1000 * ms},
				{at: 1000 * ms, runsOn: "lint", name: "vet", duration: 500 * ms},
			},
			compareWaits: true,
		},
		{
			title: "A warm worker has run its slow preinstall before its job comes",
			config: pitcrew.Config{Pools: []pitcrew.Pool{
				tier("hot", profile.Capacity{Max: 1, Hot: 1}),
				tier("stopped", profile.Capacity{Max: 1, Stopped: 1}),
				tier("cold", profile.Capacity{Max: 1}),
			}},
			batches: []batch{
				// A worker that has only just connected may be counted as cold.
				{at: 1200 * ms, runsOn: "hot", name: "test", duration: 300 * ms},
				{at: 1200 * ms, runsOn: "stopped", name: "test", duration: 300 * ms},
				{at: 1200 * ms, runsOn: "cold", name: "test", duration: 300 * ms},
			},
			compareWaits: true,
		},
		{
			title:  "The first run downloads its cache from GitHub, and the second gets it from the mirror",
			config: pitcrew.Config{Pools: []pitcrew.Pool{small}},
			batches: []batch{
				{at: 100 * ms, runsOn: "small", name: "first run", restores: true},
				{at: 1800 * ms, runsOn: "small", name: "second run", restores: true, afterEarlier: true},
			},
		},
		{
			title:  "Jobs outlive their manager: the next one adopts them, and serves the queue",
			config: pitcrew.Config{Pools: []pitcrew.Pool{small}},
			batches: []batch{
				{at: 100 * ms, runsOn: "small", name: "deploy", matrix: 2},
				{at: 500 * ms, runsOn: "small", name: "docs", duration: 400 * ms, whileManagerDown: true},
			},
		},
	}
}

// jobs returns what the batch queues.
func (b batch) jobs() []githubtest.JobSpec {
	specs := make([]githubtest.JobSpec, max(b.matrix, 1))
	for i := range specs {
		specs[i] = githubtest.JobSpec{Repository: repository, Workflow: b.runsOn + ".yml", Labels: []string{b.runsOn}, Name: b.name, Steps: b.steps()}
		if b.matrix > 0 {
			specs[i].Name = fmt.Sprintf("%s (%d)", b.name, i+1)
		}
	}
	return specs
}
