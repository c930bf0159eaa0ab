package history_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// onDisk returns the workers of the jobs that another reader finds, the latest first.
func (a *archive) onDisk() (workers []string) {
	reader, err := history.OpenReader(a.dir)
	require.NoError(a.t, err)
	defer reader.Close()
	page, err := reader.Jobs(a.t.Context(), history.Filter{})
	require.NoError(a.t, err)
	for _, job := range page.Jobs {
		workers = append(workers, job.Runner)
	}
	return workers
}

func TestDeletedHistoryIsMadeAgainBeforeTheNextWrite(t *testing.T) {
	for name, want := range map[string][]string{
		"":               {"after"},
		"history.db":     {"after"},
		"history.db-wal": {"after", "before"},
		"history.db-shm": {"after", "before"},
	} {
		withStore(t, history.Options{}, func(t *testing.T, a *archive) {
			a.run("before", 10)
			require.Len(t, a.jobs(history.Filter{}), 1)
			require.Zero(t, a.CheckFiles())

			require.NoError(t, os.RemoveAll(filepath.Join(a.dir, name)))
			a.run("after", 10)
			assert.Equal(t, want, a.onDisk(), name)
			assert.Len(t, a.jobs(history.Filter{}), len(want), name)
			assert.Len(t, a.lines("after"), 10, name)
			assert.Equal(t, len(want) == 2, a.CheckFiles().IsZero(), name)
			require.NoError(t, a.Fault())
		})
	}
}

func TestAStoreAtRestTakesUpAHistoryThatIsPutInItsPlace(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		backup := &archive{t: t, dir: t.TempDir()}
		backup.open(history.Options{})
		backup.run("restored", 10)
		require.NoError(t, backup.Close())
		a.run("replaced", 10)

		require.NoError(t, os.Rename(backup.path(), a.path()))
		a.CheckFiles()
		pass(time.Second)
		assert.NotZero(t, a.CheckFiles())
		assert.Equal(t, []string{"restored"}, a.onDisk())
		assert.Len(t, a.lines("restored"), 10)
	})
}
