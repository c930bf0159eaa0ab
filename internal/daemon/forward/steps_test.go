package forward

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestAStepsEndIsNamedThoughAnEarlierManagerForwardedItsStart(t *testing.T) {
	r := &receiver{t: t}
	server := httptest.NewServer(r)
	defer server.Close()
	store := open(t, t.TempDir(), history.Options{})
	output := []string{
		"[WORKER 2030-01-01 00:00:00Z INFO StepsRunner] Processing step: DisplayName='caf\xe9'",
		"[WORKER 2030-01-01 00:00:00Z INFO StepsRunner] Starting the step.",
		"[WORKER 2030-01-01 00:01:30Z INFO StepsRunner] Step result: Failed",
	}
	for _, lines := range []int{2, 3} {
		capture(t, store, output[:lines]...)
		stop := start(t, forwarder(t, store, map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": server.URL}))
		r.await(t, func(_ int, taken []string) bool { return len(taken) == lines })
		stop()
	}

	attributes := func(i int) map[string]any { return r.taken[i].Attributes().AsRaw() }
	assert.Subset(t, attributes(0), map[string]any{"pitcrew.step.number": int64(1), "pitcrew.step.name": "caf�"})
	assert.NotContains(t, attributes(0), "pitcrew.step.result")
	assert.NotContains(t, attributes(1), "pitcrew.step.number")
	assert.Subset(t, attributes(2), map[string]any{"pitcrew.step.name": "caf�", "pitcrew.step.result": "failed", "pitcrew.step.duration_ms": int64(90_000)})
	assert.Equal(t, plog.SeverityNumberError, r.taken[2].SeverityNumber())
}

func TestStepsThatWereReadAreNotReadAgain(t *testing.T) {
	store := open(t, t.TempDir(), history.Options{MaxOutput: 32 << 10})
	tracker := newStepTracker(store.Reader)
	const header = "[WORKER 2030-01-01 00:00:00Z INFO StepsRunner] "
	// In time the start of the step falls into the gap that the limit leaves in the output.
	output := append(numbered(250), header+"Processing step: DisplayName='Test'")
	for range 10 {
		capture(t, store, output...)
		_, err := tracker.stepsOf(t.Context(), "linux-1")
		require.NoError(t, err)
		output = append(output, numbered(50)...)
	}
	capture(t, store, append(output, header+"Step result: Failed")...)
	reread, err := store.Steps(t.Context(), "linux-1")
	require.NoError(t, err)
	require.Empty(t, reread.Steps)

	steps, err := tracker.stepsOf(t.Context(), "linux-1")
	require.NoError(t, err)
	require.Len(t, steps, 1)
	assert.Equal(t, "failed", steps[0].Result)
}
