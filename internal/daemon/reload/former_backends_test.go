package reload

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
)

func (i *installation) recorded() (hosts []string) {
	places, err := assemble.ReadLocations(filepath.Join(i.dir, "state"))
	require.NoError(i, err)
	for _, p := range places {
		hosts = append(hosts, filepath.Base(p.DockerHost))
	}
	return hosts
}

func (i *installation) onEngine(name string) {
	i.configure("acme", "profiles: {a: {docker: {host: 'unix://"+filepath.Join(i.dir, name)+"'}}}")
}

func TestAnEngineThatHasGoneForGoodIsForgotten(t *testing.T) {
	install(t, func(i *installation) {
		i.onEngine("old.sock")
		require.NoError(i, i.restart())
		i.onEngine("new.sock")
		i.reloaded(true)
		assert.Equal(i, []string{"old.sock"}, i.recorded())
		i.reloaded(false)
		assert.Equal(i, []string{"new.sock", "old.sock"}, i.recorded())

		require.NoError(i, i.restart())
		time.Sleep(forgetAfter / 2)
		i.expect("old.sock, which no profile uses any more, cannot be checked for workers", "a acme")
		assert.Len(i, i.recorded(), 2)
		time.Sleep(forgetAfter)
		i.expect("", "a acme")
		assert.Equal(i, []string{"new.sock"}, i.recorded())
		assert.Equal(i, 1, i.log.count("is no longer checked"))
	})
}

func TestAnEngineThatIsBackInUseIsNotForgotten(t *testing.T) {
	install(t, func(i *installation) {
		for _, name := range []string{"old.sock", "new.sock"} {
			i.onEngine(name)
			require.NoError(i, i.restart())
		}
		i.onEngine("old.sock")
		i.reloaded(false)
		time.Sleep(2 * forgetAfter)
		i.expect("", "a acme")
		assert.Equal(i, []string{"old.sock", "new.sock"}, i.recorded())
	})
}

func TestADamagedRecordOfBackendsIsReportedAndReplaced(t *testing.T) {
	install(t, func(i *installation) {
		i.onEngine("a.sock")
		require.NoError(i, os.Mkdir(filepath.Join(i.dir, "state"), 0o700))
		i.write("state/backends.json", `{"vers`)
		require.NoError(i, i.restart())
		assert.Equal(i, 1, i.log.count("is damaged"))
		assert.Equal(i, []string{"a.sock"}, i.recorded())
	})
}

func TestANewerRecordOfBackendsIsReportedAndKept(t *testing.T) {
	install(t, func(i *installation) {
		const newer = `{"version": 2, "backends": "elsewhere"}`
		i.onEngine("a.sock")
		require.NoError(i, os.Mkdir(filepath.Join(i.dir, "state"), 0o700))
		i.write("state/backends.json", newer)
		require.NoError(i, i.restart())
		i.expect("run the newer PitCrew that wrote it", "a acme")
		kept, err := os.ReadFile(filepath.Join(i.dir, "state", "backends.json"))
		require.NoError(i, err)
		assert.JSONEq(i, newer, string(kept))
	})
}

func TestATypoInTheFilesNameDoesNotCostItsLastGoodCopy(t *testing.T) {
	install(t, func(i *installation) {
		i.push("profiles: {a: }")
		i.configure("acme", fromRepository)
		require.NoError(i, i.restart())
		i.outage(true)
		i.configure("acme", strings.Replace(fromRepository, "p.yml", "typo.yml", 1))
		require.NoError(i, i.restart())
		i.configure("acme", fromRepository)
		require.NoError(i, i.restart())
		i.expect("its last good copy stays in use", "local acme", "a acme")
	})
}
