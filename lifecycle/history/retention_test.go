package history_test

import (
	"database/sql"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestLiveWorkersOverTheSizeLeaveTheSumsAndTheirHostSamples(t *testing.T) {
	withStore(t, history.Options{MaxSize: 1 << 20}, func(t *testing.T, a *archive) {
		db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: a.path()}).EscapedPath())
		require.NoError(t, err)
		defer db.Close()
		sample := func() {
			_, err := db.Exec(`INSERT INTO host_samples VALUES (?, 1, 2, 3, 4)`, time.Now().UnixMicro())
			require.NoError(t, err)
		}
		sample()
		a.run("ended", 10)
		pass(2 * time.Hour)
		launched := time.Now()
		a.show(lifecycle.WorkerChanged, lifecycle.WorkerStatus{Name: "live", Launched: launched})
		pass(time.Minute)
		sample()
		pass(time.Minute)
		a.record("live", numbered(1, 20_000))
		pass(time.Minute)

		assert.Empty(t, a.jobs(history.Filter{}))
		assert.Equal(t, 1, a.summary().Jobs)
		var count, oldest int64
		require.NoError(t, db.QueryRow(`SELECT count(*), coalesce(min(time), 0) FROM host_samples`).Scan(&count, &oldest))
		assert.Equal(t, []int64{1, launched.Add(time.Minute).UnixMicro()}, []int64{count, oldest})
	})
}
