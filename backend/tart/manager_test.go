package tart_test

import (
	"context"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// site is a Mac whose guests run the simulated runner, and the GitHub that it serves.
type site struct {
	*mac
	github *githubtest.Server
	url    string
}

func newSite(t *testing.T) site {
	self, err := os.Executable()
	require.NoError(t, err)
	simulator := githubtest.New(githubtest.Options{})
	server := httptest.NewServer(simulator)
	t.Cleanup(server.Close)
	return site{newMac(t, faketart.Image{
		Files: map[string]string{"actions-runner/run.sh": "#!/bin/sh\nexec '" + self + "'\n"},
		Env:   []string{roleVariable + "=runner", "GORACE=atexit_sleep_ms=0"},
	}), simulator, server.URL + "/acme/app"}
}

// serve runs a manager with no budget until the test ends.
func (s site) serve(admitter admission.Admitter, profiles ...string) *pitcrew.Manager {
	scope, err := github.NewScope(github.Options{URL: s.url, Token: profile.NewSecret(s.github.Token())})
	require.NoError(s.t, err)
	config := pitcrew.Config{StateDir: s.t.TempDir(), Admitter: admitter, Shutdown: pitcrew.Terminate, MinFreeDisk: -1}
	for _, name := range profiles {
		spec := profile.Spec{Name: name, Image: image}
		config.Pools = append(config.Pools, pitcrew.Pool{Profile: profile.Fixed(spec, profile.Capacity{Max: 3}), Backend: s.open(), Scope: scope})
	}
	manager, err := pitcrew.New(config)
	require.NoError(s.t, err)
	ctx, stop := context.WithCancel(context.WithoutCancel(s.t.Context()))
	done := make(chan error)
	go func() { done <- manager.Run(ctx) }()
	s.t.Cleanup(func() {
		stop()
		assert.NoError(s.t, <-done)
	})
	return manager
}

func (s site) queue(label string) *githubtest.Job {
	return s.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{label}})
}

func (s site) eventually(what string, holds func() bool) {
	s.t.Helper()
	require.Eventually(s.t, holds, time.Minute, 20*time.Millisecond, what)
}

// withheld returns a pool that is.
func (s site) withheld(managers ...*pitcrew.Manager) (found lifecycle.PoolStatus) {
	s.t.Helper()
	s.eventually("a pool is withheld", func() bool {
		for _, manager := range managers {
			status, _ := manager.Status(s.t.Context())
			for _, found = range status.Pools {
				if found.Condition == lifecycle.Withheld {
					return true
				}
			}
		}
		return false
	})
	return found
}

func TestF36ThreeMacOSJobsOverTwoProfilesRunTwoVMsAtMost(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(site) []*pitcrew.Manager{
		"one manager": func(s site) []*pitcrew.Manager { return []*pitcrew.Manager{s.serve(nil, "ios", "desktop")} },
		"two managers": func(s site) []*pitcrew.Manager {
			shared := s.t.TempDir()
			return []*pitcrew.Manager{s.serve(admission.FileLock(shared), "ios"), s.serve(admission.FileLock(shared), "desktop")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			jobs := []*githubtest.Job{s.queue("ios"), s.queue("ios")}
			count := func(phase githubtest.Phase) (n int) {
				for _, job := range jobs {
					if job.State().Phase == phase {
						n++
					}
				}
				return n
			}
			managers := start(s)
			s.eventually("two jobs run", func() bool { return count(githubtest.Running) == 2 })
			jobs = append(jobs, s.queue("desktop"))
			assert.Contains(t, s.withheld(managers...).Detail, profile.MacOSVMs)
			for _, job := range jobs {
				job.Finish()
			}
			s.eventually("all succeed", func() bool { return count(githubtest.Succeeded) == 3 })
			assert.Equal(t, 2, s.PeakMacOS())
			s.eventually("the workers are gone", func() bool { return len(s.vms()) == 2 }) // each profile's pinned image
		})
	}
}

func TestF36ALeakedSlotWithholdsTheJobUntilItIsBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Break(faketart.LeakedSlots)
	job := s.queue("ios")
	job.Finish()
	pool := s.withheld(s.serve(nil, "ios"))
	assert.Contains(t, pool.Detail, "reboot the Mac")
	assert.Nil(t, pool.LastFailure)

	s.Mend(faketart.LeakedSlots)
	s.eventually("the job succeeds", func() bool { return job.State().Phase == githubtest.Succeeded })
	s.eventually("the clones are gone", func() bool { return len(s.vms()) == 1 })
}
