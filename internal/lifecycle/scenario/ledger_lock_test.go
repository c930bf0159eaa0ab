package scenario

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestStatusSaysThatAnotherProcessHoldsTheLedger(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		dir := t.TempDir()
		config := w.config(upTo("linux", 2))
		config.Admitter = admission.FileLock(dir)
		m := w.start(config)
		other := flock.New(filepath.Join(dir, "ledger.lock"))
		require.NoError(t, other.Lock())
		defer other.Close()

		waiting := w.queue("linux", 1, time.Second)
		for range 12 {
			pass(5 * time.Second)
			pool := m.pool("linux")
			require.Equal(t, lifecycle.ReasonAdmitter, pool.Reason, pool.Detail)
			assert.Contains(t, pool.Detail, other.Path())
			assert.Contains(t, pool.Detail, "another process holds it")
		}
		require.NoError(t, other.Unlock())
		waiting.succeed(t, 15*time.Second)
	})
}
