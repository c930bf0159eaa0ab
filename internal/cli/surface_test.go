//go:build !race

package cli

import (
	"fmt"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/compat"
	"github.com/pitcrew/pitcrew/internal/config"
)

func TestSurfaceIsAsRecorded(t *testing.T) {
	module, err := compat.Load("../..")
	require.NoError(t, err)
	parser, err := kong.New(&commands{}, kong.Name("pitcrew"),
		kong.Vars{"default_max": fmt.Sprint(config.DefaultMax), "default_listen": defaultListen})
	require.NoError(t, err)
	outputs, err := module.Outputs(parser.Model)
	require.NoError(t, err)

	assert.NoError(t, module.Check("pitcrew-commands", compat.Commands(parser.Model)))
	assert.NoError(t, module.Check("pitcrew-json", outputs))
}
