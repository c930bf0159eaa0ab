package compat_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/testing/compat"
	"github.com/pitcrew/pitcrew/internal/testing/race"
)

func TestSurfaceIsAsRecorded(t *testing.T) {
	race.Skip(t)
	module, err := compat.Load("../../..")
	require.NoError(t, err)
	schema, err := json.Marshal(config.JSONSchema())
	require.NoError(t, err)
	keys, err := compat.Accepts("config", schema)
	require.NoError(t, err)
	routes, err := module.Routes("control", "workflow") // the socket, and the benchmark's stand-in for GitHub
	require.NoError(t, err)

	assert.NoError(t, module.CheckAPI())
	assert.NoError(t, module.Check("config", keys))
	assert.NoError(t, module.Check("routes", routes))
	assert.NoError(t, module.Check("metrics", module.Metrics()))
}
