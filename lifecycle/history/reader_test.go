package history_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// After an upgrade, the earlier manager may still be running, or none may have run yet.
func TestReaderReadsEveryVersionWithoutMigratingIt(t *testing.T) {
	for version := 1; version <= history.Version; version++ {
		withStore(t, history.Options{}, func(t *testing.T, fresh *archive) {
			fresh.run("w", 3)
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(fmt.Sprint("testdata/v", version))))
			reader, err := history.OpenReader(dir)
			require.NoError(t, err)
			defer reader.Close()

			entry, err := reader.Find(t.Context(), "job-w")
			require.NoError(t, err)
			assert.Equal(t, fresh.find("job-w"), entry)
			use, err := reader.MirrorUse(t.Context(), "w")
			require.NoError(t, err)
			assert.Zero(t, use)
			page, err := reader.Jobs(t.Context(), history.Filter{})
			require.NoError(t, err)
			assert.Equal(t, fresh.jobs(history.Filter{}), page.Jobs)
			summary, err := reader.Summary(t.Context(), history.Period{Profile: "linux"})
			require.NoError(t, err)
			assert.Equal(t, fresh.summary(), summary)
		})
	}
}
