package doctor

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/profile"
)

func TestOnlyTheOldWorkersOfADoctorAreRemovedAsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := backendtest.NewMemory(backendtest.MemoryOptions{})
		defer engine.Close()
		runner := trialRunner{owner: "manager"}
		spec := profile.Spec{Name: "small"}.WithDefaults()
		resolved, err := engine.Resolve(t.Context(), backend.ResolveRequest{Spec: spec})
		require.NoError(t, err)
		prepare := func(name, owner string) {
			require.NoError(t, engine.Prepare(t.Context(), backend.Request{Name: name, Owner: owner, Spec: spec, Image: resolved.Image}))
		}
		prepare("serving", runner.owner)
		prepare("abandoned", runner.workerOwner())
		time.Sleep(2 * time.Hour)
		prepare("recent", runner.workerOwner())

		removeAbandoned(t.Context(), engine, runner.workerOwner())
		for owner, want := range map[string]string{runner.owner: "serving", runner.workerOwner(): "recent"} {
			left, err := engine.List(t.Context(), owner)
			require.NoError(t, err)
			require.Len(t, left, 1)
			assert.Equal(t, want, left[0].Name)
		}
	})
}

func TestADaemonPassesOnlyIfItsContainerDid(t *testing.T) {
	for _, c := range []struct {
		output []string
		want   Verdict
	}{
		{[]string{"M found docker", "M looked", "tini version 0.19.0", "M container-exited 0"}, OK},
		{[]string{"M found docker", "M looked", "M container-exited 125"}, Fault},
		{[]string{"M found docker", "M looked"}, Fault},
		{[]string{"M found docker", "M looked", "container-exited 0", "X container-exited 0"}, Fault},
		{[]string{"M found docker", "M looked", `docker: Error response from daemon: exec: "docker-init": executable file not found in $PATH.`, "M container-exited 127"}, Unknown},
		{[]string{"M found docker", "M looked", `docker: Error response from daemon: failed to create task: exec: "runc": executable file not found in $PATH.`, "M container-exited 127"}, Fault},
		{[]string{"found docker", "M looked"}, Unknown},
	} {
		var report probeReport
		for _, line := range c.output {
			report.add("M", line)
		}
		assert.Equal(t, c.want, judgeDaemon(report, true).Verdict, "%q", c.output)
	}
}
