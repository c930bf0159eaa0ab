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
		file: {Dockerfile: Path(file)}, dir: {Dockerfile: Path(file)},
		"{context: " + dir + "}":                                    {Dockerfile: Path(file), Context: Path(dir)},
		"{dockerfile: " + file + ", context: /}":                    {Dockerfile: Path(file), Context: "/"},
		"{dockerfile: " + file + ", args: {V: 1.10, E: ''}}":        {Dockerfile: Path(file), Args: BuildArgs{{"E", ""}, {"V", "1.10"}}},
		"{dockerfile: " + file + ", args: ['U=http://a/?b=c', E=]}": {Dockerfile: Path(file), Args: BuildArgs{{"E", ""}, {"U", "http://a/?b=c"}}},
	} {
		d, _ := load(t, with(text))
		assert.Equal(t, want, d.Profiles[0].Value.Build, text)
	}
	assert.Contains(t, faultsOf(t, with(".")), "build has no Dockerfile")
	assert.Contains(t, faultsOf(t, with("{context: "+file+"}")), "build.context is not a folder")
	assert.Contains(t, faultsOf(t, with("{args: {V: 1}}")), "build.dockerfile is missing")
	assert.Contains(t, faultsOf(t, with("{context: "+dir+", args: [V]}")), "build.args.V has no value")
	assert.Contains(t, faultsOf(t, with(dir+", image: x")), "build is set together with image")
}
