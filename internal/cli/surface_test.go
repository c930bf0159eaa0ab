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
}
