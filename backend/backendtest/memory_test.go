package backendtest_test

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/profile"
)

func TestMemoryKeepsTheContract(t *testing.T) {
	memory := backendtest.NewMemory(backendtest.MemoryOptions{Hook: backendtest.Interpret})
	defer memory.Close()
	backendtest.Run(t, backendtest.Subject{Open: func(*testing.T) backend.Backend { return memory }})
}

func inBubble(t *testing.T, opts backendtest.MemoryOptions, test func(*testing.T, *backendtest.Memory)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		memory := backendtest.NewMemory(opts)
		defer memory.Close()
		test(t, memory)
	})
}

func start(ctx context.Context, memory *backendtest.Memory, name, script string) error {
	req := backend.Request{Name: name}
	if err := memory.Prepare(ctx, req); err != nil {
		return err
	}
	return memory.Launch(ctx, req, profile.NewSecret(script))
}

func TestMemoryRunsThousandsOfWorkersOnTheFakeClock(t *testing.T) {
	inBubble(t, backendtest.MemoryOptions{PrepareTime: time.Minute}, func(t *testing.T, memory *backendtest.Memory) {
		const workers = 10_000
		began := time.Now()
		for i := range workers {
			require.NoError(t, start(t.Context(), memory, strconv.Itoa(i), "sleep 1000000"))
		}
		assert.Equal(t, workers*time.Minute, time.Since(began))
		assert.Len(t, memory.Workers(), workers)
	})
}

func TestKilledAndVanishedWorkersEndAWait(t *testing.T) {
	inBubble(t, backendtest.MemoryOptions{}, func(t *testing.T, memory *backendtest.Memory) {
		require.NoError(t, start(t.Context(), memory, "a", "sleep 60"))
		require.NoError(t, start(t.Context(), memory, "b", "sleep 60"))
		outOfMemory := backend.Exit{Code: 137, OutOfMemory: true}
		time.AfterFunc(time.Second, func() { memory.Kill("a", outOfMemory) })
		time.AfterFunc(2*time.Second, func() { memory.Vanish("b") })

		exit, err := memory.Wait(t.Context(), "a")
		require.NoError(t, err)
		assert.Equal(t, outOfMemory, exit)
		_, err = memory.Wait(t.Context(), "b")
		require.ErrorIs(t, err, backend.ErrNotFound)
		assert.Len(t, memory.Workers(), 1)
	})
}

func TestAnInterceptedCallTakesNoEffect(t *testing.T) {
	full := func(_ context.Context, call backendtest.Call) error {
		if call == (backendtest.Call{Method: "Prepare", Name: "b"}) {
			return backend.ErrNoRoom
		}
		return nil
	}
	inBubble(t, backendtest.MemoryOptions{Intercept: full}, func(t *testing.T, memory *backendtest.Memory) {
		require.NoError(t, start(t.Context(), memory, "a", "exit 0"))
		require.ErrorIs(t, start(t.Context(), memory, "b", "exit 0"), backend.ErrNoRoom)
		assert.Len(t, memory.Workers(), 1)
	})
}

func TestImagesCanBeRetaggedAndPruned(t *testing.T) {
	inBubble(t, backendtest.MemoryOptions{}, func(t *testing.T, memory *backendtest.Memory) {
		resolve := func() backend.Resolved {
			resolved, err := memory.Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: "runner"}})
			require.NoError(t, err)
			return resolved
		}
		old := resolve()
		memory.Retag("runner")
		current := resolve()
		assert.NotEqual(t, old.Fingerprint, current.Fingerprint)

		memory.RemoveImage("runner")
		require.ErrorIs(t, memory.Prepare(t.Context(), backend.Request{Name: "a", Image: current.Image}), backend.ErrImageGone)
		require.NoError(t, memory.Prepare(t.Context(), backend.Request{Name: "a", Image: resolve().Image}))
	})
}

func TestAReaderThatFallsBehindGetsAGap(t *testing.T) {
	inBubble(t, backendtest.MemoryOptions{MaxLines: 2}, func(t *testing.T, memory *backendtest.Memory) {
		require.NoError(t, start(t.Context(), memory, "a", "count 5"))
		synctest.Wait()
		var got []string
		for line, err := range memory.Output(t.Context(), backend.OutputRequest{Name: "a", After: "1"}) {
			require.NoError(t, err)
			got = append(got, line.Text+"/"+strconv.FormatBool(line.Gap))
		}
		assert.Equal(t, []string{"/true", "4/false", "5/false"}, got)
	})
}
