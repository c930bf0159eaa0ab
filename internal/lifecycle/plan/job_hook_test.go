package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestARefusalExplainsOnlyAnEndThatNothingElseDoes(t *testing.T) {
	type end struct {
		cause   lifecycle.Cause
		problem string
	}
	for name, c := range map[string]struct {
		hook          string
		before, after end
	}{
		"a plain exit":          {"check", end{lifecycle.CauseFinished, ""}, end{lifecycle.CauseRefused, "no"}},
		"with no manager there": {"check", end{lifecycle.CauseAbandoned, ""}, end{lifecycle.CauseAbandoned, "no"}},
		"out of memory":         {"check", end{lifecycle.CauseOutOfMemory, "memory"}, end{lifecycle.CauseOutOfMemory, "memory"}},
		"a job's own claim":     {"", end{lifecycle.CauseFinished, ""}, end{lifecycle.CauseFinished, ""}},
	} {
		w := &Worker{Revision: &Revision{JobHook: c.hook}}
		w.Cause = c.before.cause
		w.Problem = c.before.problem
		new(Pool).JobRefused(w, "no")
		got := end{w.Cause, w.Problem}
		assert.Equal(t, c.after, got, name)
	}
}
