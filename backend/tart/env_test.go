package tart_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/profile"
)

func secrets(pairs ...string) map[string]profile.Secret {
	env := map[string]profile.Secret{}
	for i := 0; i < len(pairs); i += 2 {
		env[pairs[i]] = profile.NewSecret(pairs[i+1])
	}
	return env
}

func TestEveryByteOfEnvReachesTheHooksAndTheRunner(t *testing.T) {
	t.Parallel()
	odd := []byte("'; echo $(id) `id` \"$HOME\" \\\nEND\n")
	for c := 1; c < 256; c++ {
		odd = append(odd, byte(c))
	}
	value := strings.Repeat(string(odd), 400) + "\n\n"

	for name, loginProfile := range map[string]string{"plain": "", "with a login profile": "export ODD=image EMPTY=image\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			content := guest(faketart.MacOS)
			if loginProfile != "" {
				content.Files[".zprofile"] = loginProfile
			}
			m := newMac(t, content)
			m.options.Env = secrets("ODD", value, "EMPTY", "", "state", "mine")
			save := func(file string) string { return `printf %s "$ODD|${EMPTY-unset}|$state" >"$HOME/` + file + `"` }
			spec := profile.Spec{Preinstall: profile.Hook{Script: save("preinstall")}, Prerun: profile.Hook{Script: save("prerun")}}
			m.launch(m.prepared("w", spec), save("runner"))
			require.Zero(t, m.wait())

			vm, _ := m.vm("w")
			for _, file := range []string{"preinstall", "prerun", "runner"} {
				got, err := os.ReadFile(filepath.Join(m.GuestHome(vm), file))
				require.NoError(t, err)
				assert.Equal(t, value+"||mine", string(got), file)
			}
		})
	}
}

func TestEnvIsInNoCommandLineOrFile(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	m := newMac(t, guest(faketart.MacOS))
	m.options.Env = secrets("TOKEN", secret)
	assertNoFileHoldsIt := func() {
		require.NoError(t, filepath.WalkDir(m.Home, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := os.ReadFile(path)
			assert.NotContains(t, string(text), secret, path)
			return err
		}))
	}

	req := m.prepared("w", profile.Spec{Preinstall: profile.Hook{Script: `test -n "$TOKEN"`}})
	require.NoError(t, m.open().Park(t.Context(), "w"))
	assertNoFileHoldsIt()
	require.NoError(t, m.open().Unpark(t.Context(), "w"))
	m.launch(req, `exit "${#TOKEN}"`)
	assert.Equal(t, len(secret), m.wait())
	assertNoFileHoldsIt()
	assert.NotContains(t, fmt.Sprintf("%v %s %+v %+v", m.Calls(), m.options.Key(), m.options, m.open()), secret)
}

func TestAChangeOfEnvReplacesWorkers(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	keys, fingerprints := map[string]bool{}, map[string]bool{}
	for _, env := range []map[string]profile.Secret{nil, secrets(), secrets("A", "1"), secrets("A", "1"), secrets("A", "2"), secrets("B", "1")} {
		m.options.Env = env
		keys[m.options.Key()] = true
		fingerprints[m.resolved(profile.Spec{}, false).Fingerprint] = true
	}
	assert.Len(t, keys, 4)
	assert.Len(t, fingerprints, 4)
}

func TestEnvThatAWorkerCannotTakeIsRefusedWithoutItsValue(t *testing.T) {
	large := strings.Repeat("hunter2", 15_000)
	for want, env := range map[string]map[string]profile.Secret{
		`env has a bad name that starts "A="`: secrets("A=hunter2", ""),
		"is set by PitCrew itself":            secrets("ACTIONS_RUNNER_INPUT_JITCONFIG", "hunter2"),
		"env.A contains a NUL byte":           secrets("A", "hunter2\x00"),
		"env.A has 210000 bytes":              secrets("A", large+large),
		"env has 315003 bytes in all":         secrets("A", large, "B", large, "C", large),
	} {
		_, err := tart.New(tart.Options{Home: "/vms", Env: env})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
