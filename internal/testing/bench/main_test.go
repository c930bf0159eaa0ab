package main

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

func TestMain(m *testing.M) {
	if isRunner() {
		os.Exit(runRunner())
	}
	m.Run()
}

func TestATinyRunPrintsItsFiguresAndLeavesNothing(t *testing.T) {
	engine := standintest.Engine(t)
	// Not t.TempDir, whose name is too long for a socket's path.
	temp, err := os.MkdirTemp("", "") //nolint:usetesting // see above
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.Remove(temp), "files are left") })
	t.Setenv("TMPDIR", temp)
	tiny := size{churn: race{rounds: 1, jobs: 2, slots: 1, length: time.Millisecond}, profiles: 2}

	var out strings.Builder
	require.NoError(t, run(t.Context(), []string{"-runs", "1", "churn", "many"}, tiny, &out, io.Discard))

	assert.Regexp(t, `\d+ CPUs .*\nLinux .* Docker `, out.String())
	assert.Regexp(t, `\nchurn +time / floor +\d+\.\d\d×`, out.String())
	assert.Regexp(t, `\nmany +resident memory +[1-9][\d.]+ MiB`, out.String())
	// An image cannot go before its containers.
	left, err := engine.ImageList(t.Context(), image.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label))})
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestRunsAreSummedUpByTheirMedianAndRange(t *testing.T) {
	var runs [][]figure
	for _, value := range []float64{9, 1, 2, 4} {
		runs = append(runs, []figure{{"time", value, inSeconds}})
	}
	assert.Equal(t, []row{{"cold", "time", "2.00 s", "1.00 s", "9.00 s"}}, summarize("cold", runs[:3]))
	assert.Equal(t, "3.00 s", summarize("cold", runs)[0].median)
}

func TestAMistakeIsRefusedBeforeAnythingIsBuilt(t *testing.T) {
	for args, want := range map[string]string{"cold warm": `no scenario "warm"`, "cold -runs 1": "put flags first", "-runs 0": "use 1 or more"} {
		assert.ErrorContains(t, run(t.Context(), strings.Fields(args), fullSize, io.Discard, io.Discard), want)
	}
}
