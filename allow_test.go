package pitcrew_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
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
				m.apply(w.config(linux(profile.Spec{Image: "new", Allow: c.after}, capacity)))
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
		m.apply(w.config(linux(profile.Spec{Allow: []string{"private"}}, profile.Capacity{Max: 1})))
		w.serves("linux", moment)
	})
}

func TestABadAllowListIsRefused(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		_, err := pitcrew.New(w.config(linux(profile.Spec{Allow: []string{"all"}}, profile.Capacity{Max: 1})))
		require.ErrorContains(t, err, `profiles.linux.allow has "all", which is not a destination: write everything`)
	})
}
