package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoCommandLinksATestLibrary(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../...").Output()
	require.NoError(t, err)
	linked := strings.Fields(string(out))
	require.Contains(t, linked, "github.com/pitcrew/pitcrew/cmd/pitcrew")
	require.Contains(t, linked, "github.com/pitcrew/pitcrew/cmd/pitcrew-schedules")
	for _, path := range linked {
		assert.NotRegexp(t, `^testing(/|$)|^github\.com/stretchr/testify`, path)
	}
}
