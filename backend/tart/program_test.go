package tart

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/faketart"
)

func TestTartIsFoundUnderLaunchdsShortPath(t *testing.T) {
	t.Setenv("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
	root := t.TempDir()
	folders := root + strings.ReplaceAll(searchPath(), ":", ":"+root)
	assert.Empty(t, lookUp("tart", folders))
	// Each is preferred to the one before.
	for _, dir := range []string{"/Applications/tart.app/Contents/MacOS", "/usr/local/bin", "/opt/homebrew/bin", "/usr/bin"} {
		installed := filepath.Join(root, dir, "tart")
		require.NoError(t, faketart.WriteProgram(installed, "#!/bin/sh\n"))
		assert.Equal(t, installed, lookUp("tart", folders))
	}
	assert.Contains(t, program{}.environment("run"), "PATH="+searchPath(), "Tart finds softnet there")
}

func TestOnlyALinkIntoTheBundleIsFollowed(t *testing.T) {
	for target, want := range map[string]string{"tart.app/Contents/MacOS/tart": "/MacOS/tart\n", "shims": "/link\n"} {
		root := t.TempDir()
		link := filepath.Join(root, "link")
		require.NoError(t, faketart.WriteProgram(filepath.Join(root, target), "#!/bin/sh\necho \"$0\"\n"))
		require.NoError(t, os.Symlink(target, link))
		out, err := program{path: link}.run(t.Context(), "--version")
		require.NoError(t, err)
		assert.Regexp(t, want+"$", string(out))
	}
}
