// Package standintest gives tests a Docker engine and stand-in images on it.
package standintest

import (
	"context"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// Engine returns a client of the engine that holds stand-in images. Its
// DaemonHost is the address for docker.Options. Without an engine it skips the
// test, or fails it under CI=true.
func Engine(tb testing.TB) *client.Client {
	tb.Helper()
	if runtime.GOOS != "linux" {
		tb.Skip("skipped: the stand-in image needs a Linux host")
	}
	api, err := standin.NewClient()
	if err == nil {
		tb.Cleanup(func() { assert.NoError(tb, api.Close()) })
		ctx, cancel := context.WithTimeout(tb.Context(), 30*time.Second)
		defer cancel()
		_, err = api.Ping(ctx)
	}
	switch {
	case err != nil && os.Getenv("CI") == "true":
		tb.Fatalf("CI=true, and there is no Docker engine: %v", err)
	case err != nil:
		tb.Skipf("skipped: there is no Docker engine: %v", err)
	}
	return api
}

// Image builds an image that lasts as long as the test, and returns its tag.
// It needs an engine, as [Engine] does.
func Image(tb testing.TB, opts standin.Options) string {
	tb.Helper()
	Engine(tb)
	image, err := standin.Build(tb.Context(), opts)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, image.Remove(context.WithoutCancel(tb.Context()))) })
	return image.Tag
}
