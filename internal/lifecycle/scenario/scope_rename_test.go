package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
)

// A renamedScope has the scale sets and the runners of a scope, at another URL.
type renamedScope struct{ github.Scope }

func (s *renamedScope) URL() string { return s.Scope.URL() + "-renamed" }

func TestARenamedScopeTakesNewJobsBesideThoseOfItsOldName(t *testing.T) {
	for name, restart := range map[string]bool{"by a reload": false, "between two managers": true} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				config := w.config(upTo("linux", 2))
				m := w.start(config)
				long := w.busy("linux", 1)

				old := config.Pools[0].Scope
				config = w.config(upTo("linux", 2))
				config.Pools[0].Scope = &renamedScope{old}
				config.FormerScope = func(string) github.Scope { return old }
				if restart {
					m.DetachAndWait()
					w.start(config)
				} else {
					require.NoError(t, m.Apply(t.Context(), config))
				}
				pass(5 * time.Second)
				w.queue("linux", 1, time.Second).succeed(t, 10*time.Second)
				pass(time.Hour)
				assert.Len(t, w.GitHub.Runners(), 1, "no worker is kept for the job that another is running")
				w.queue("linux", 3, time.Second).succeed(t, 20*time.Second)

				long.finish()
				long.succeed(t, time.Second)
				w.busy("linux", 2).finish()
				pass(10 * time.Minute)
				w.clean()
			})
		})
	}
}
