package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

// spyHost keeps all that a backend is told of its workers.
type spyHost struct {
	*backendtest.Memory
	mu        sync.Mutex
	told, jit string
}

func (h *spyHost) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	h.mu.Lock()
	h.told, h.jit = fmt.Sprintf("%+v", req), jit.Reveal()
	h.mu.Unlock()
	return h.Memory.Launch(ctx, req, jit)
}

func TestF35NoSecretIsInMetadataStatusEventsOrState(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		host := &spyHost{Memory: w.host}
		config := w.config(upTo("linux", 1))
		config.Pools[0].Backend = host
		m := w.start(config)
		w.busy("linux", 1)

		status, err := json.Marshal(m.MustStatus())
		require.NoError(t, err)
		state, err := os.ReadFile(filepath.Join(w.StateDir, "state.json"))
		require.NoError(t, err)
		require.NotEmpty(t, host.jit)
		for _, text := range []string{host.told, string(status), string(state), fmt.Sprintf("%+v", w.seen(lifecycle.WorkerChanged))} {
			assert.NotContains(t, text, w.GitHub.Token())
			assert.NotContains(t, text, host.jit)
		}
	})
}
