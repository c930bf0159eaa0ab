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

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/profile"
)

func TestCloneNeverReplacesAVMAndDestroySparesOthers(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	others := map[string]string{"w": "stopped", "pitcrew-w": "stopped", "pitcrew-x-abcdefghij": "stopped"}
	for name := range others {
		m.CreateVM(name, faketart.Image{Files: map[string]string{"thesis": name}})
	}
	req := m.prepared("w", profile.Spec{})
	require.ErrorContains(t, m.open().Prepare(t.Context(), req), "there is a worker named w already")
	assert.Equal(t, "running", m.state("w"))

	for _, name := range []string{"w", "x", "pitcrew-w", "pitcrew-x-abcdefghij", "", ".", "..", "../../vms/w"} {
		require.NoError(t, m.open().Destroy(t.Context(), name))
	}
	for _, req.Name = range []string{"", "..", "a/b"} {
		require.ErrorContains(t, m.open().Prepare(t.Context(), req), "is not a worker's name")
	}
	require.NoError(t, m.open().Prune(t.Context(), backend.PruneRequest{Owner: owner}))
	assert.Equal(t, others, m.vms())
	for name := range others {
		assert.FileExists(t, filepath.Join(m.GuestHome(name), "thesis"))
	}
}

func TestACloneThatFailsAfterMakingItsVMIsRemoved(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	req := m.request("w", profile.Spec{})
	m.Break(faketart.FailedPrune)
	require.ErrorContains(t, m.open().Prepare(t.Context(), req), `boot stage "clone"`)
	require.Equal(t, "stopped", m.state("w"))
	m.clear()
}

func TestParkWaitsForTheSaveThatSuspendOnlyAsksFor(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	m.before(`[ "$1" != suspend ] || { (sleep 0.5; exec '` + m.Path + `' "$@") >/dev/null 2>&1 & exit; }`)
	m.prepared("w", profile.Spec{})
	require.NoError(t, m.open().Park(t.Context(), "w"))
	assert.Equal(t, "suspended", m.state("w"))
	require.NoError(t, m.open().Unpark(t.Context(), "w"))
	assert.Empty(t, m.calls("stop"), "a stop would discard the saved state")
	assert.Len(t, m.calls("run"), 2)
}

func TestAWorkerWithNoUsableSavedStateBootsCold(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		system faketart.OS
		fault  faketart.Fault
		shares bool
		parked string
	}{
		"the restore fails":               {faketart.MacOS, faketart.FailedRestore, false, "suspended"},
		"the save fails":                  {faketart.MacOS, faketart.FailedSuspend, false, "stopped"},
		"macOS with a shared folder":      {faketart.MacOS, faketart.GarbageNoise, true, "stopped"},
		"Linux with an old socket's file": {faketart.Linux, faketart.StaleSocket, false, "stopped"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMac(t, guest(c.system))
			if c.shares {
				m.options.Shares = []string{t.TempDir()}
			}
			m.Break(c.fault)
			req := m.prepared("w", profile.Spec{Preinstall: profile.Hook{Script: "echo kept >tool"}})
			require.NoError(t, m.open().Park(t.Context(), "w"))
			assert.Equal(t, c.parked, m.state("w"))
			require.NoError(t, m.open().Unpark(t.Context(), "w"))
			m.launch(req, "cat tool")
			assert.Equal(t, []string{"kept"}, m.output())
		})
	}
}

func TestDestroyDoesNotBelieveThatARunningVMDoesNotExist(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	m.prepared("w", profile.Spec{})
	// Someone starts the VM by hand between the stop and the delete.
	m.before(fmt.Sprintf(`[ "$1" != delete ] || {
		%[1]q run "$2" --no-graphics >/dev/null 2>&1 &
		until %[1]q exec "$2" true 2>/dev/null; do sleep 0.05; done
	}`, m.Path))
	err := m.open().Destroy(t.Context(), "w")
	require.ErrorContains(t, err, "still exists, and is running")
	require.ErrorContains(t, err, "does not exist")
	assert.Len(t, m.phases(), 1, "its record stays")

	m.options.Path = m.Path
	m.clear()
}

func TestAFailedListingIsNotTakenForNoVMs(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	m.prepared("w", profile.Spec{})
	m.Break(faketart.FailedList)
	_, err := m.open().List(t.Context(), owner)
	require.ErrorContains(t, err, "tart list")
	require.ErrorContains(t, m.open().Destroy(t.Context(), "w"), "tart list")
	m.Mend(faketart.FailedList)

	m.before(`[ "$1" != list ] || ! mkdir "$TART_HOME/failed-once" 2>/dev/null || exit 1`)
	assert.Len(t, m.phases(), 1)
}

func TestAGuestThatDoesNotAnswerIsNotTakenForEnded(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	m.launch(m.prepared("w", profile.Spec{}), "sleep 3600")
	for _, answer := range []string{"exit 1", "exit 2", "exit 0"} {
		m.before(`[ "$1" != exec ] || ` + answer)
		_, err := m.open().Wait(t.Context(), "w")
		require.ErrorContains(t, err, "its guest does not answer")
	}
	assert.Equal(t, "running", m.state("w"))
}

func TestBackgroundProcessesHoldUpNoExec(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	daemon := profile.Hook{Script: "sleep 3600 &\nprintf started"}
	m.launch(m.prepared("w", profile.Spec{Preinstall: daemon, Prerun: daemon}), "sleep 3600 & echo ran; exit 2")
	assert.Equal(t, 2, m.wait())
	assert.Equal(t, []string{"started", "started", "ran"}, m.output())
}

func TestSecretsReachNoArgumentFileOrOtherProcess(t *testing.T) {
	const secret = "c2VjcmV0LWppdA"
	t.Setenv("GITHUB_TOKEN", "ghp_manager")
	t.Setenv("TRACEPARENT", "00-trace")
	t.Setenv("TART_REGISTRY_PASSWORD", "registry-password")
	m := newMac(t, guest(faketart.MacOS))
	m.Break(faketart.LockedCredentials)
	seen := t.TempDir()
	m.before(`env >>'` + seen + `'/"$1"`)
	m.launch(m.prepared("w", profile.Spec{Prerun: profile.Hook{Script: ": " + secret}}), ": "+secret)
	m.wait()

	assert.NotContains(t, fmt.Sprint(m.Calls()), secret)
	holders := func(root, text string) (names []string) {
		require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			data, err := os.ReadFile(path)
			if strings.Contains(string(data), text) {
				names = append(names, entry.Name())
			}
			return err
		}))
		return names
	}
	assert.Empty(t, holders(m.Home, secret))
	for _, text := range []string{secret, "ghp_manager", "00-trace"} {
		assert.Empty(t, holders(seen, text))
	}
	assert.Equal(t, []string{"pull"}, holders(seen, "registry-password"))
}

func TestACauseIsFoundLateInALongError(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	m.before(`[ "$1" != run ] || { echo "` + strings.Repeat("NSUnderlyingError={", 40) + `Failed to generate keypair" >&2; exit 1; }`)
	require.ErrorContains(t, m.open().Prepare(t.Context(), m.request("w", profile.Spec{})), "the login keychain is locked")
}

func TestAWarningAboutGarbageIsNotTakenForTheCause(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	m.before(`[ "$1" != clone ] || { echo "Failed to perform garbage collection: x does not exist" >&2; exit 3; }`)
	_, err := m.resolve(profile.Spec{}, false)
	require.EqualError(t, err, "tart clone: exit status 3")
}
