package swarm

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// delayedLog is an engine whose log has one byte after this long, and no end.
type delayedLog time.Duration

func (d delayedLog) RoundTrip(req *http.Request) (*http.Response, error) {
	body, w := io.Pipe()
	timer := time.AfterFunc(time.Duration(d), func() { _, _ = w.Write([]byte{1}) })
	context.AfterFunc(req.Context(), func() {
		timer.Stop()
		w.CloseWithError(req.Context().Err())
	})
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestAReadOfALogIsNotCancelledWhileThatCanCrashTheEngine(t *testing.T) {
	for name, tt := range map[string]struct{ data, cancel, want time.Duration }{
		"before its data": {data: time.Second, cancel: time.Millisecond, want: time.Second},
		"after its data":  {data: time.Millisecond, cancel: time.Second, want: time.Second},
		"silent and new":  {data: time.Hour, cancel: time.Millisecond, want: firstDataTimeout},
		"silent and old":  {data: time.Hour, cancel: time.Minute, want: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: delayedLog(tt.data)}))
				require.NoError(t, err)
				ctx, cancel := context.WithTimeout(t.Context(), tt.cancel)
				defer cancel()
				start := time.Now()
				stream, err := (&cluster{api: api}).openLog(ctx, "task", container.LogsOptions{})
				require.NoError(t, err)
				defer stream.Close()
				_, err = io.ReadAll(stream)
				require.ErrorIs(t, err, context.Canceled)
				assert.Equal(t, tt.want, time.Since(start))
			})
		})
	}
}
