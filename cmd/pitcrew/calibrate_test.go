package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/cli/calibrate"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// knownJob holds 128 MiB in a dd that is blocked on its pipe, and spins. A busy
// machine may give it less than its quota, so it prints the CPU time that it has had.
const knownJob = `#!/bin/bash
dd if=/dev/zero bs=128M count=1 | {
	read -rn1 -d ''
	echo '2026-01-01 00:00:00Z: Listening for Jobs'
	echo '2026-01-01 00:00:00Z: Running job: known'
	while read -ra stat </proc/$BASHPID/stat; do
		echo "spent ${EPOCHREALTIME/./} $((stat[13] + stat[14]))"
		for ((i = 0; i < 5000; i++)); do :; done
	done
}
`

// ownAccount returns the CPUs that knownJob says it used between two times.
func ownAccount(t *testing.T, output string, from, to time.Time) float64 {
	t.Helper()
	const tick = 10_000 // microseconds
	var times, spent []int64
	for line := range strings.Lines(output) {
		var at, ticks int64
		if _, err := fmt.Sscanf(line, "spent %d %d", &at, &ticks); err == nil {
			times, spent = append(times, at), append(spent, ticks*tick)
		}
	}
	require.NotEmpty(t, times)
	by := func(at time.Time) int64 {
		i, _ := slices.BinarySearch(times, at.UnixMicro())
		return spent[max(i-1, 0)]
	}
	return float64(by(to)-by(from)) / float64(to.Sub(from).Microseconds())
}

func TestCalibrateRecoversTheUseOfARealContainer(t *testing.T) {
	t.Parallel()
	engine := standintest.Engine(t)
	h := newHost(t, engine.DaemonHost())
	programs := map[string]string{}
	for _, name := range []string{"bash", "dd"} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		programs["/bin/"+name] = path
	}
	image := standintest.Image(t, standin.Options{RunScript: knownJob, Programs: programs})
	h.configure(image, "state_dir: state\nshutdown: terminate\nmin_free_disk: off", "hot: 1, max: 1, resources: {cpus: 0.25, memory: 1GiB}")

	// Each sample's CPUs reach back to the one before, and the first has none.
	var dossier struct {
		history.Entry
		Samples []history.Sample
	}
	counts := func(s history.Sample) bool { return s.CPUs != nil && s.Time.Sub(dossier.Job.Started) >= 5*time.Second }
	func() {
		stop, await := h.logged("run")
		defer stop()
		worker := await(`job started.* worker=(\S+)`)
		require.Eventually(t, func() bool {
			out, _ := h.command("job", worker, "--json").Output()
			return json.Unmarshal(out, &dossier) == nil && dossier.Job != nil && slices.ContainsFunc(dossier.Samples, counts)
		}, patience, 500*time.Millisecond)
		h.exits(0, "pause")
		require.NoError(t, engine.ContainerKill(t.Context(), worker, "KILL"))
	}()
	require.NoError(t, json.Unmarshal([]byte(h.exits(0, "job", dossier.Worker.Name, "--json")), &dossier))
	assert.Equal(t, profile.Quantities{profile.CPUs: 0.25, profile.Memory: 1 << 30}, dossier.Worker.Resources)
	output, err := h.command("logs", dossier.Worker.Name).Output()
	require.NoError(t, err)
	var own, spans float64
	for i, s := range dossier.Samples {
		if counts(s) && !s.Time.After(dossier.Job.Ended) {
			own, spans = own+ownAccount(t, string(output), dossier.Samples[i-1].Time, s.Time), spans+1
		}
	}

	var report calibrate.Report
	require.NoError(t, json.Unmarshal([]byte(h.exits(0, "calibrate", "--json")), &report))
	found := report.Profiles[0]
	t.Logf("cpus %.4f, by its own account %.4f; memory %.1f MiB", found.MeanCPUs.P50, own/spans, found.PeakMemory.P50/(1<<20))
	assert.InEpsilon(t, own/spans, found.MeanCPUs.P50, 0.15)
	assert.InEpsilon(t, 128<<20, found.PeakMemory.P50, 0.15)
	assert.Regexp(t, `resources.memory: no proposal, from 1 job\n +too few jobs`, h.exits(0, "calibrate"))
}
