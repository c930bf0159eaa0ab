package scenario

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
)

func TestIdlePoolsAdvertiseWhatAJobAtAnotherScopeLeaves(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		m := w.start(w.gridOfPools(2, 3))
		advertised := func() (all []int) {
			for _, pool := range m.MustStatus().Pools {
				all = append(all, pool.Advertised)
			}
			return all
		}
		pass(moment)
		assert.Equal(t, []int{4, 4, 4, 4, 4, 4}, advertised())

		job := w.queueAt("acme/app1", "p0", 1, 10*time.Minute)
		pass(time.Minute)
		assert.Equal(t, []int{3, 4, 3, 4, 4, 4}, advertised())

		job.succeed(t, 10*time.Minute)
		pass(time.Minute)
		assert.Equal(t, []int{4, 4, 4, 4, 4, 4}, advertised())
	})
}

// An engineClient is a backend on a named host. It counts how often it is pruned.
type engineClient struct {
	*backendtest.Memory
	host   string
	prunes atomic.Int32
}

var _ backend.UsageMeter = (*engineClient)(nil)

func (c *engineClient) Host() string { return c.host }

func (*engineClient) FreeDiskNow(context.Context) (int64, error) { return 1 << 40, nil }

func (*engineClient) DiskUse(context.Context, string) (backend.DiskUse, error) {
	return backend.DiskUse{}, backend.ErrNotFound
}

func (*engineClient) MemoryUse(context.Context, string) (backend.MemoryUse, error) {
	return backend.MemoryUse{}, backend.ErrNotFound
}

func (c *engineClient) Prune(context.Context, backend.PruneRequest) error {
	c.prunes.Add(1)
	return nil
}

func TestAProfileIsPrunedOnItsOwnBackendAndOnceOnEachOtherHost(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.gridOfPools(5, 1)
		var clients []*engineClient
		for i, host := range []string{"near", "near", "near", "far", "far"} {
			clients = append(clients, &engineClient{Memory: w.newHost(), host: host})
			config.Pools[i].Backend = clients[i]
		}
		w.start(config)
		w.queueAt("acme/app0", "p1", 1, time.Second).succeed(t, moment)
		pass(moment)

		var prunes []int32
		for _, c := range clients {
			prunes = append(prunes, c.prunes.Load())
		}
		assert.Equal(t, []int32{1, 1, 0, 1, 0}, prunes)
	})
}
