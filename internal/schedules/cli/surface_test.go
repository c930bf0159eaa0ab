package cli

import (
	"encoding/json"
	"io"
	"net"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/mcp"
	"github.com/pitcrew/pitcrew/internal/testing/compat"
	"github.com/pitcrew/pitcrew/internal/testing/race"
)

func TestSurfaceIsAsRecorded(t *testing.T) {
	race.Skip(t)
	module, err := compat.Load("../../..")
	require.NoError(t, err)
	parser := newParser(&grammar{}, io.Discard, io.Discard)
	outputs, err := module.Outputs(parser.Model, "mcp", "demo", "completion")
	require.NoError(t, err)

	assert.NoError(t, module.Check("schedules-commands", compat.Commands(parser.Model)))
	assert.NoError(t, module.Check("schedules-json", outputs))
	assert.NoError(t, module.Check("schedules-mcp", offeredTools(t)))

	t.Run("no text advises a flag that its command lacks", func(t *testing.T) {
		assert.Equal(t, []string{
			// These are appended to the sweeper's "pitcrew-schedules sweep".
			"internal/schedules/draft/sweeper.go: --catch-up is not a flag of pitcrew-schedules",
			"internal/schedules/draft/sweeper.go: --price-per-minute is not a flag of pitcrew-schedules",
		}, module.StrayFlags(parser.Model))
	})
}

// offeredTools lists the tools and their fields, as the server tells them to a client.
func offeredTools(t *testing.T) (lines []string) {
	near, far := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- mcp.Serve(t.Context(), far, far, mcp.Options{}) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "surface"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: near, Writer: near}, nil)
	require.NoError(t, err)
	for tool, err := range session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		input, err := json.Marshal(tool.InputSchema)
		require.NoError(t, err)
		output, err := json.Marshal(tool.OutputSchema)
		require.NoError(t, err)
		accepted, err := compat.Accepts(tool.Name+" input", input)
		require.NoError(t, err)
		returned, err := compat.Returns(tool.Name+" output", output)
		require.NoError(t, err)
		lines = slices.Concat(lines, accepted, returned)
		if tool.Annotations.ReadOnlyHint {
			lines = append(lines, tool.Name+": changes nothing")
		}
	}
	require.NoError(t, session.Close())
	require.NoError(t, <-served)
	return lines
}
