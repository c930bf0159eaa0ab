package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func TestAPoolNeverFallsBackOnWorkersThatReachTooMuch(t *testing.T) {
	for name, c := range map[string]struct {
		before, after []string
		failure       error
		method        string
	}{
		"a shorter list whose image cannot be had":  {[]string{"private", "db"}, []string{"db"}, errors.New("manifest unknown"), "Resolve"},
		"confinement whose workers cannot start":    {[]string{"everything"}, nil, errors.New("no such runtime"), "Prepare"},
		"a backend that has stopped being confined": {nil, nil, fmt.Errorf("%w here", backend.ErrCannotConfine), "Resolve"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				capacity := profile.Capacity{Max: 9, Hot: 2, Stopped: 1}
				m := w.serve(linux(profile.Spec{Allow: c.before}, capacity))
				busy := w.busy("linux", 1)
				pass(time.Minute)

				w.failHost(c.failure, c.method)
				m.MustApply(w.config(linux(profile.Spec{Image: "new", Allow: c.after}, capacity)))
				pass(30 * time.Second)
				assert.Equal(t, lifecycle.Failing, m.pool("linux").Condition)
				assert.Len(t, w.host.Workers(), 1, "only the busy one stays")

				w.interceptHost(nil)
				busy.finish()
				busy.succeed(t, moment)
				w.serves("linux", 5*time.Minute)
			})
		})
	}
}

func TestALongerAllowListLeavesTheLastGoodRevisionServing(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		m := w.serve(upTo("linux", 1))
		w.failHost(errors.New("manifest unknown"), "Resolve")
		m.MustApply(w.config(linux(profile.Spec{Allow: []string{"private"}}, profile.Capacity{Max: 1})))
		w.serves("linux", moment)
	})
}

func TestABadAllowListIsRefused(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		_, err := pitcrew.New(w.config(linux(profile.Spec{Allow: []string{"all"}}, profile.Capacity{Max: 1})))
		require.ErrorContains(t, err, `profiles.linux.allow has "all", which is not a destination: write everything`)
	})
}

// unmarked lists workers as those of a manager that did not yet confine any.
type unmarked struct{ *backendtest.Memory }

func (u unmarked) List(ctx context.Context, owner string) ([]backend.Worker, error) {
	workers, err := u.Memory.List(ctx, owner)
	for i := range workers {
		workers[i].Metadata = maps.Clone(workers[i].Metadata)
		delete(workers[i].Metadata, "allow")
	}
	return workers, err
}

func TestAnAdoptedWorkerThatReachesTooMuchTakesNoJob(t *testing.T) {
	everything := []string{"everything"}
	for name, c := range map[string]struct {
		before, after    []string
		unmarked, retire bool
	}{
		"from before confinement":                {before: everything, unmarked: true, retire: true},
		"from before confinement, and left open": {before: everything, after: everything, unmarked: true},
		"with a longer list":                     {before: []string{"private", "db"}, after: []string{"db"}, retire: true},
		"with a shorter list":                    {before: []string{"db"}, after: []string{"private", "db"}},
		"with no list, as now":                   {},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				capacity := profile.Capacity{Max: 9, Hot: 2, Stopped: 1}
				m := w.serve(linux(profile.Spec{Allow: c.before}, capacity))
				busy := w.busy("linux", 1)
				pass(time.Minute)
				m.DetachAndWait()

				// No new worker can replace the old ones.
				w.failHost(errors.New("manifest unknown"), "Resolve")
				config := w.config(linux(profile.Spec{Allow: c.after}, capacity))
				if c.unmarked {
					config.Pools[0].Backend = unmarked{w.host}
				}
				w.start(config)
				if c.retire {
					assert.Len(t, w.host.Workers(), 1, "only the busy one stays")
					assert.Len(t, w.GitHub.Runners(), 1)
				} else {
					assert.Len(t, w.host.Workers(), 4)
				}

				w.interceptHost(nil)
				busy.finish()
				busy.succeed(t, moment)
				pass(moment)
				assert.Equal(t, 1, w.causes()[lifecycle.CauseFinished], "the busy one")
				w.serves("linux", 5*time.Minute)
			})
		})
	}
}

func TestAWorkerOnItsWayToAJobGoesWhenAnEntryIsRemoved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.serve(linux(profile.Spec{Allow: []string{"private"}}, profile.Capacity{Max: 1}))
		job := w.queue("linux", 1, time.Second)
		pass(bootTime * 3 / 4)
		require.Len(t, w.host.Workers(), 1)

		w.failHost(errors.New("manifest unknown"), "Resolve")
		m.MustApply(w.config(upTo("linux", 1)))
		pass(30 * time.Second)
		assert.Empty(t, job[0].State().Runner)

		w.interceptHost(nil)
		job.succeed(t, 10*time.Minute)
	})
}
