package docker

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

func TestTheRunnerBorrowsTheCPUsThatItsDaemonDoesNotUse(t *testing.T) {
	idle := backend.Sample{}
	starved := backend.Sample{CPUs: 2, Throttled: 1}
	for name, tc := range map[string]struct {
		has             float64
		runner, sidecar backend.Sample
		want            float64
	}{
		"nothing is held back":             {0.7, idle, backend.Sample{CPUs: 1}, 0.7},
		"a short burst counts for nothing": {0.5, backend.Sample{CPUs: 1, Throttled: 0.2}, idle, 0.5},
		"the runner compiles":              {0.5, starved, idle, 0.9},
		"the daemon builds":                {0.9, idle, starved, 0.5},
		"a service keeps room to grow":     {0.5, starved, backend.Sample{CPUs: 0.8}, 0.7},
		"the runner keeps its half":        {0.5, starved, backend.Sample{CPUs: 1.9}, 0.5},
		"both are held back":               {0.9, starved, starved, 0.5},
		"a small move is not worth making": {0.85, starved, idle, 0.85},
	} {
		assert.InDelta(t, tc.want, runnerShare(tc.has, 4, tc.runner, tc.sidecar), 1e-9, name)
	}
}

func TestCPUsMoveOnlyWhereThatIsSafeAndWanted(t *testing.T) {
	for name, tc := range map[string]struct {
		opts Options
		want float64
	}{
		"a rootless daemon": {Options{DockerInJobs: true, Sidecar: Sidecar{Resources: profile.Resources{Memory: 1 << 30}}}, 4},
		"no daemon":         {Options{}, 0},
		"a fixed part":      {Options{DockerInJobs: true, Sidecar: Sidecar{Resources: profile.Resources{CPUs: 1}}}, 0},
		"a root daemon":     {Options{DockerInJobs: true, Sidecar: Sidecar{Privileged: true}}, 0},
		"a GPU":             {Options{DockerInJobs: true, GPUs: []string{"0"}}, 0},
	} {
		s, problems := settingsOf(tc.opts)
		assert.Empty(t, problems, name)
		assert.InDelta(t, tc.want, s.balancedCPUs(profile.Resources{CPUs: 4}), 0, name)
	}
}
