package tart_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/profile"
)

func TestAVMUsesSoftnetUnlessItsProfileAllowsEverything(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		allow, scope string
		softnet      bool
		want         string
	}{
		"by default":                    {scope: "https://github.com/acme", want: "--net-softnet"},
		"a list":                        {allow: "10.1.0.0/16 169.254.77.1", scope: "https://10.2.0.1/acme", want: "--net-softnet --net-softnet-allow=10.1.0.0/16,10.2.0.1/32,169.254.77.1/32"},
		"private":                       {allow: "private", want: "--net-softnet --net-softnet-allow=10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16"},
		"everything":                    {allow: "everything"},
		"everything, with tart.softnet": {allow: "everything", softnet: true, want: "--net-softnet --net-softnet-allow=0.0.0.0/0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMac(t, guest(faketart.MacOS))
			m.options.Softnet = c.softnet
			req := m.request("w", profile.Spec{Allow: strings.Fields(c.allow)})
			req.Scope = c.scope
			require.NoError(t, m.open().Prepare(t.Context(), req))
			require.NoError(t, m.open().Park(t.Context(), "w"))
			require.NoError(t, m.open().Unpark(t.Context(), "w"))
			boots := m.calls("run")
			require.Len(t, boots, 2)
			for _, args := range boots {
				flags := slices.DeleteFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "--net-") })
				assert.Equal(t, c.want, strings.Join(flags, " "))
			}
		})
	}
}

func TestAVMThatSoftnetCannotConfineDoesNotRun(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	refused := func(err error, cause string) {
		t.Helper()
		require.ErrorIs(t, err, backend.ErrCannotConfine)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "`allow: everything`")
	}
	req := m.request("w", profile.Spec{})
	assert.NotEqual(t, m.resolved(profile.Spec{}, false).Fingerprint, m.resolved(profile.Spec{Allow: []string{"private"}}, false).Fingerprint)

	_, err := m.resolve(profile.Spec{Allow: []string{"10.0.0.5:5432"}}, false)
	refused(err, "write 10.0.0.5 in allow")

	require.NoError(t, os.Remove(m.Softnet))
	_, err = m.resolve(profile.Spec{}, false)
	refused(err, "softnet is not installed")
	refused(m.open().Prepare(t.Context(), req), "softnet is not installed")
	assert.Empty(t, m.calls("run"))
	m.prepared("open", profile.Spec{Allow: []string{"everything"}})

	require.NoError(t, faketart.WriteProgram(m.Softnet, "#!/bin/sh\nexit 1\n"))
	refused(m.open().Prepare(t.Context(), req), "let softnet run as root")
}
