package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/compat"
	"github.com/pitcrew/pitcrew/internal/testing/race"
)

func TestSurfaceIsAsRecorded(t *testing.T) {
	race.Skip(t)
	module, err := compat.Load("../..")
	require.NoError(t, err)
	parser := newParser(&commands{}, Process{})
	outputs, err := module.Outputs(parser.Model)
	require.NoError(t, err)

	assert.NoError(t, module.Check("pitcrew-commands", compat.Commands(parser.Model)))
	assert.NoError(t, module.Check("pitcrew-json", outputs))

	t.Run("no text advises a flag that its command lacks", func(t *testing.T) {
		assert.Equal(t, []string{
			// These are the flags of a Dockerfile and of gh.
			"internal/backend/dockerfile/scan.go: --from is not a flag of pitcrew",
			"internal/backend/dockerfile/scan.go: --platform is not a flag of pitcrew",
			"internal/cli/starter/next_steps.go: --scopes is not a flag of pitcrew",
			// Only the commands with managerFlags print control.ErrNoManager.
			"internal/daemon/control/client.go: --config is not a flag of pitcrew",
			"internal/daemon/control/client.go: --state-dir is not a flag of pitcrew",
			// The demo's runner calls docker.
			"internal/testing/standin/fakerunner/docker.go: --format is not a flag of pitcrew",
		}, module.StrayFlags(parser.Model))
	})
}
