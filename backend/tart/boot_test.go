package tart_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/profile"
)

func TestF36OnlyMacOSGuestsTakeOneOfTheHostsTwoSlots(t *testing.T) {
	t.Parallel()
	resolved := newMac(t, guest(faketart.MacOS)).resolved(profile.Spec{}, false)
	assert.Equal(t, profile.Quantities{profile.MacOSVMs: 1}, resolved.Needs)
	assert.Equal(t, profile.Quantities{profile.MacOSVMs: 2}, resolved.Limits)

	resolved = newMac(t, guest(faketart.Linux)).resolved(profile.Spec{}, false)
	assert.Empty(t, resolved.Needs)
	assert.Empty(t, resolved.Limits)
}

func TestF36TartsRefusalIsNoRoomAndHintsAtAReboot(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	req := m.prepared("parked", profile.Spec{})
	require.NoError(t, m.open().Park(t.Context(), req.Name))
	m.Break(faketart.LeakedSlots)

	req.Name = "cold"
	for _, err := range []error{m.open().Prepare(t.Context(), req), m.open().Unpark(t.Context(), "parked")} {
		require.ErrorIs(t, err, backend.ErrNoRoom)
		require.ErrorContains(t, err, "reboot the Mac")
	}
	m.clear()
}

func TestF37AFailedBootNamesItsStageAndLikelyCause(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault   faketart.Fault
		noAgent bool
		hangs   string
		timeout time.Duration
		want    string
	}{
		"the clone hangs":    {hangs: "clone", timeout: time.Second, want: `stage "clone" was not done after .*locked the Tart home`},
		"the start hangs":    {hangs: "run", timeout: 8 * time.Second, want: `stage "start" was not done after .*keychain`},
		"a locked keychain":  {fault: faketart.LockedKeychain, want: `stage ".*": the login keychain is locked.*security unlock-keychain`},
		"a crash":            {fault: faketart.Crash, want: `stage ".*": the VM stopped: .*due to error`},
		"no agent":           {noAgent: true, timeout: 8 * time.Second, want: `stage "guest agent" was not done after .*vanilla`},
		"no leases are left": {fault: faketart.NoAddress, timeout: 10 * time.Second, want: `stage "address" was not done after .*DHCP leases`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			content := guest(faketart.MacOS)
			content.NoAgent = c.noAgent
			m := newMac(t, content)
			req := m.request("w", profile.Spec{StartTimeout: c.timeout})
			m.Break(c.fault)
			m.before(`[ "$1" != '` + c.hangs + `' ] || exec sleep 3`)

			err := m.open().Prepare(t.Context(), req)
			require.Error(t, err)
			assert.Regexp(t, c.want, err.Error())
			require.NotErrorIs(t, err, backend.ErrNoRoom)
			assert.LessOrEqual(t, len(m.calls("run")), 1, "no silent second try")
			m.clear()
		})
	}
}

func TestF37WhatWouldFailEveryBootIsFoundBeforehand(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	require.NoError(t, os.Remove(m.Softnet))
	m.options.Softnet, m.options.Shares = true, []string{"cache:" + t.TempDir() + "/missing:ro"}
	_, err := m.resolve(profile.Spec{}, false)
	require.ErrorContains(t, err, "softnet is not installed")
	require.ErrorContains(t, err, "/missing, which is not a folder on this host")
	assert.Empty(t, m.Calls())
}
