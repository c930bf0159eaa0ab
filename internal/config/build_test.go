package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBuildNamesADockerfileOrItsFolder(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "Dockerfile")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	with := func(build string) string { return "github: {url: git.test/a}\nprofiles: {a: {build: " + build + "}}" }
	for text, want := range map[string]Build{
		file: {Path(file), ""}, dir: {Path(file), ""},
		"{context: " + dir + "}":                 {Path(file), Path(dir)},
		"{dockerfile: " + file + ", context: /}": {Path(file), "/"},
	} {
		d, _ := load(t, with(text))
		assert.Equal(t, want, d.Profiles[0].Value.Build, text)
	}
	assert.Contains(t, faultsOf(t, with(".")), "build leads to no Dockerfile")
	assert.Contains(t, faultsOf(t, with("{context: "+file+"}")), "build.context is not a folder")
	assert.Contains(t, faultsOf(t, with(dir+", image: x")), "build is set beside image")
}
