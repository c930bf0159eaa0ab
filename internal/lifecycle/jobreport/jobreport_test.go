package jobreport

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestAJobsLastLinesShowTheErrorAndNotItsStack(t *testing.T) {
	const header = "[RUNNER 2026-01-02 03:04:05Z "
	lines := slices.Concat(
		[]history.Line{{Gap: true, Missing: 3}, {Text: header + "ERR  Runner] System.IO.IOException: No space left on device"}},
		slices.Repeat([]history.Line{{Text: header + "ERR  Runner]    at Widget.Save(String path)"}}, 20),
		[]history.Line{{Text: header + "INFO Listener] Runner execution has finished"}},
	)
	assert.Equal(t, []string{"[gap: 3 lines missing]", "System.IO.IOException: No space left on device"}, lastMessages(lines))
}
