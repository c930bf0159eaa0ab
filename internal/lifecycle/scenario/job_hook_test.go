package scenario

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/profile"
)

// hookRunner is a backend that accepts a job_started hook.
type hookRunner struct{ *backendtest.Memory }

func (hookRunner) RunsJobHook() bool { return true }

func (w *world) configWithJobHook(script string) pitcrew.Config {
	config := w.config(linux(profile.Spec{JobStarted: profile.Hook{Script: script}}, profile.Capacity{Max: 9, Hot: 2, Stopped: 1}))
	config.Pools[0].Backend = hookRunner{w.host}
	return config
}

func TestAJobHookIsRefusedOnABackendThatWouldIgnoreIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		_, err := pitcrew.New(w.config(linux(profile.Spec{JobStarted: hook("false")}, profile.Capacity{Max: 1})))
		require.ErrorContains(t, err, "profiles.linux.job_started is not possible on this backend")
	})
}

func TestNoWorkerWithoutTheJobHookWaitsForJobs(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		workersLeft   int
	}{
		"added":     {"", "check", 1},
		"changed":   {"check", "check more", 1},
		"unchanged": {"check", "check", 4},
		"removed":   {"check", "", 4},
	} {
		for _, how := range []string{"reload", "restart"} {
			t.Run(name+" at a "+how, func(t *testing.T) {
				simulate(t, func(t *testing.T, w *world) {
					m := w.start(w.configWithJobHook(c.before))
					busy := w.busy("linux", 1)
					pass(time.Minute)

					// No new worker can replace the old ones.
					w.failHost(errors.New("manifest unknown"), "Resolve")
					if how == "reload" {
						m.MustApply(w.configWithJobHook(c.after))
					} else {
						m.DetachAndWait()
						w.start(w.configWithJobHook(c.after))
					}
					pass(30 * time.Second)
					assert.Len(t, w.host.Workers(), c.workersLeft)

					w.interceptHost(nil)
					busy.finish()
					busy.succeed(t, moment)
					w.serves("linux", 5*time.Minute)
				})
			})
		}
	}
}
