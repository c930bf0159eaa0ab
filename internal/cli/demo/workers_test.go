package demo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func unwatched(int) func() { return func() {} }

func TestAChildGetsItsConfigInTheEnvironmentAndNoToken(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "the operator's")
	program := filepath.Join(t.TempDir(), "program")
	script := "#!/bin/sh\n" + `echo "$*|$ACTIONS_RUNNER_INPUT_JITCONFIG|$GITHUB_TOKEN"; kill -9 $$`
	require.NoError(t, os.WriteFile(program, []byte(script), 0o700))

	var out strings.Builder
	assert.Equal(t, 137, runChild(t.Context(), program, t.TempDir(), "config", &out, unwatched))
	assert.Equal(t, "demo-runner|config|\n", out.String())
}

func TestAChildThatCannotStartSaysWhy(t *testing.T) {
	var out strings.Builder
	assert.Equal(t, 127, runChild(t.Context(), filepath.Join(t.TempDir(), "absent"), t.TempDir(), "config", &out, unwatched))
	assert.Contains(t, out.String(), "absent: no such file")
}
