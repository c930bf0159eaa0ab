package pitcrew_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRootPackageImportsNoHeavyDependency(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "pitcrew/lifecycle\n")
	for dependency := range strings.Lines(string(out)) {
		for _, heavy := range []string{"docker/docker", "docker/cli", "sqlite", "prometheus", "opentelemetry", "alecthomas/kong", "modelcontextprotocol", "github/schedules"} {
			assert.NotContains(t, dependency, heavy)
		}
	}
}

func TestRunnerCoreImportsNothingOfSchedules(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "./cmd/pitcrew").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "pitcrew/internal/cli\n")
	for dependency := range strings.Lines(string(out)) {
		for _, foreign := range []string{"/schedules", "google/go-github", "modelcontextprotocol"} {
			assert.NotContains(t, dependency, foreign)
		}
	}
}
