package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheMirrorIsOffUnlessItIsAskedFor(t *testing.T) {
	for text, want := range map[string]Mirror{
		"":                          {},
		"mirror:":                   {},
		"mirror: off":               {},
		"mirror: False":             {},
		"mirror: on":                {On: true},
		`mirror: "YES"`:             {On: true},
		"mirror: {}":                {On: true},
		"mirror: {max_size: 20 GB}": {On: true, Limits: MirrorLimits{MaxSize: 20 << 30}},
	} {
		d, _ := load(t, served+"profiles: {usual: , out: {mirror: off}}\n"+text)
		assert.Equal(t, want, d.Mirror, text)
		assert.Equal(t, want.On, d.Mirrors(d.Profiles[0].Value), text)
		assert.False(t, d.Mirrors(d.Profiles[1].Value), text)
	}
}

func TestAMistakeInTheMirrorsKeysGetsOneMessage(t *testing.T) {
	for text, want := range map[string]string{
		"profiles: {a: {mirror: on}}":                        "profiles.a.mirror is on, but the host has no mirror: write mirror: on at the top level",
		"mirror: off\nprofiles: {a: {mirror: true}}":         "profiles.a.mirror is on, but the host has no mirror",
		"mirror: 50GiB\nprofiles: {a: {mirror: on}}":         `mirror is "50GiB", and must be on, off or a mapping such as {max_size: 50GiB}`,
		"mirror: [on]\nprofiles: {a: }":                      "mirror is a list",
		"mirror: ghp_hunter2hunter2\nprofiles: {a: }":        "looks like a secret",
		"mirror: {maxsize: 1g}\nprofiles: {a: }":             "did you mean max_size?",
		"mirror: {max_size: 50}\nprofiles: {a: }":            "mirror.max_size is 50 with no unit",
		"mirror: on\nprofiles: {a: {mirror: {max_size: 1}}}": "the mirror's size is set at the top level",
	} {
		faults := faultsOf(t, served+text)
		assert.Contains(t, faults, want, text)
		assert.NotRegexp(t, "hunter2|\n", faults)
	}
}

func TestARepositoryCanTurnTheMirrorOffAndNotOn(t *testing.T) {
	add := func(top, remote string) *Document {
		d, _ := load(t, served+"profiles: {local: }\n"+top)
		d.AddRemote("p.yml", remote)
		return d
	}
	d := add("mirror: on", "profiles: {a: {mirror: off}, b: {mirror: on}}")
	require.NoError(t, d.Err())
	assert.False(t, d.Mirrors(d.Profiles[1].Value))
	assert.True(t, d.Mirrors(d.Profiles[2].Value))

	require.ErrorContains(t, add("", "profiles: {a: {mirror: on}}").Err(), "p.yml:1:16: profiles.a.mirror is on, but the host has no mirror")
	require.ErrorContains(t, add("", "profiles: {}\nmirror: on").Err(), localOnlyProblem)
}

func TestTheMirrorsKeysAreShownAndCompared(t *testing.T) {
	on, _ := load(t, served+"mirror: yes\nprofiles: {a: }")
	sized, _ := load(t, served+"mirror: {max_size: 1g}\nprofiles: {a: {mirror: no}}")
	assert.Contains(t, on.Masked(), "\nmirror: on\n")
	assert.Contains(t, sized.Masked(), "\nmirror:\n  max_size: 1GiB\n")
	assert.Contains(t, sized.Masked(), "\n    mirror: off\n")
	assert.Equal(t, []string{"mirror", "profiles"}, Changes(on.File, sized.File))
	assert.Equal(t, []string{"mirror"}, Changes(on.Profiles[0].Value, sized.Profiles[0].Value))
}
