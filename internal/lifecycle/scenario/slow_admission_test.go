package scenario

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A slowAdmitter takes half a minute over each decision about a job.
type slowAdmitter struct{ admission.Admitter }

type slowMember struct{ admission.Member }

func (a slowAdmitter) Join(ctx context.Context, req admission.JoinRequest) (admission.Member, error) {
	member, err := a.Admitter.Join(ctx, req)
	return slowMember{member}, err
}

func (m slowMember) Sync(ctx context.Context, state admission.State) (admission.Decision, error) {
	if state.Pools[0].Jobs > 0 {
		timing.Sleep(ctx, 30*time.Second)
	}
	return m.Member.Sync(ctx, state)
}

func TestStatusSaysThatAJobWaitsForASlowAdmitter(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 2))
		config.Admitter = slowAdmitter{admission.InMemory()}
		m := w.start(config)
		waiting := w.queue("linux", 1, time.Second)
		pass(10 * time.Second)
		assert.Equal(t, lifecycle.ReasonAdmitter, m.pool("linux").Reason)
		assert.Contains(t, m.pool("linux").Detail, "admission has not answered")
		waiting.succeed(t, time.Minute)
		assert.Equal(t, lifecycle.Ready, m.pool("linux").Condition)
	})
}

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
