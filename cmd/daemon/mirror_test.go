package daemon_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStatusNamesTheProfilesThatTheMirrorCannotServe(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	p := newProgram(t, atApp+`mirror: on
profiles:
  own: {backend: memory}
  accepted: {backend: memory, mirror: off}
  mac: {backend: tart, image: registry.example/acme/macos, tart: {path: "`+absent+`"}}
  cluster: {backend: swarm, allow: everything, swarm: {host: "unix://`+absent+`"}}`)
	p.start()
	status, err := p.control.Status(t.Context())
	require.NoError(t, err)
	warnings := strings.Join(status.Warnings, "\n")
	for name, kind := range map[string]string{"own": "memory", "mac": "tart", "cluster": "swarm"} {
		assert.Regexp(t, "profile "+name+": jobs download from GitHub.* not with "+kind+": set `mirror: off`", warnings)
	}
	assert.NotContains(t, warnings, "profile accepted")
	p.runJob("acme/app", "own")
}

func TestOnlyARestartChangesTheMirror(t *testing.T) {
	const profiles = "\nprofiles: {own: {backend: memory}}"
	p := newProgram(t, atApp+"mirror: on"+profiles)
	p.start()
	for _, changed := range []string{"", "mirror: off", "mirror: {max_size: 1GiB}"} {
		p.configure(atApp + changed + profiles)
		result, err := p.control.Reload(t.Context(), false)
		require.NoError(t, err)
		require.Len(t, result.Faults, 1, changed)
		assert.Contains(t, result.Faults[0], "mirror cannot change while the manager runs")
	}

	p.configure(atApp + "mirror: on\nprofiles: {own: {backend: memory, mirror: off}}")
	result, err := p.control.Reload(t.Context(), false)
	require.NoError(t, err)
	assert.Empty(t, result.Faults, "a profile's own setting needs no restart")
	assert.NotContains(t, strings.Join(result.Warnings, "\n"), "mirror")
}
