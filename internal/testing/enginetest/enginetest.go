// Package enginetest gives a test a Docker engine of its own, which it may
// stop, kill and start again, a swarm of such engines, and a proxy that spoils
// calls to an engine. A program that is not a test uses [dockerd] directly.
package enginetest

import (
	"errors"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// DiskSize is the size in bytes of an engine's disk, unless OnDisk is set.
const DiskSize = dockerd.DiskSize

// CurrentVariable names the environment variable that, if "true", makes [New] start
// a current engine with the containerd image store in place of the machine's dockerd.
const CurrentVariable = "PITCREW_TEST_CURRENT_ENGINE"

// Options describes an engine. The zero value is one with Docker's defaults and no bridge.
type Options = dockerd.Options

// An Engine is a [dockerd.Engine] that lasts as long as a test. The methods
// declared here fail the test, so they are for the test's own goroutine.
type Engine struct {
	*dockerd.Engine

	tb testing.TB
}

// New starts an engine. Where none can run it skips the test, or fails it under CI=true.
func New(tb testing.TB, opts Options) *Engine {
	tb.Helper()
	if runtime.GOOS != "linux" {
		tb.Skip("skipped: a private Docker engine needs a Linux host")
	}
	if opts.Root == "" && os.Getenv(CurrentVariable) == "true" {
		opts.Root = debiantest.Path(tb, debiantest.Engine)
		opts.ContainerdStore = true
	}
	engine, err := dockerd.New(tb.Context(), opts)
	if errors.Is(err, dockerd.ErrUnavailable) && os.Getenv("CI") != "true" {
		tb.Skipf("skipped: %v", err)
	}
	require.NoError(tb, err)
	tb.Cleanup(func() {
		log := engine.Log() // Close deletes it, and fails if the engine has crashed
		assert.NoError(tb, engine.Close(), "the engine's log:\n%s", log)
	})
	return &Engine{Engine: engine, tb: tb}
}

// NewCurrent is [New] for the engine that .ci/debian builds, which is Docker 26 or later.
func NewCurrent(tb testing.TB, opts Options) *Engine {
	tb.Helper()
	opts.Root = debiantest.Path(tb, debiantest.Engine)
	return New(tb, opts)
}

// Start starts a stopped engine, and returns once it answers.
func (e *Engine) Start() {
	e.tb.Helper()
	require.NoError(e.tb, e.Engine.Start(e.tb.Context()))
}

// Stop shuts the engine down, as a service manager does.
func (e *Engine) Stop() {
	e.tb.Helper()
	require.NoError(e.tb, e.Engine.Stop())
}

// Kill ends the engine as a crash does. Its containers run on.
func (e *Engine) Kill() {
	e.tb.Helper()
	require.NoError(e.tb, e.Engine.Kill())
}

// Listen opens a TCP address in the engine's network, to serve the engine and its containers.
func (e *Engine) Listen(address string) net.Listener {
	e.tb.Helper()
	listener, err := e.Engine.Listen(address)
	require.NoError(e.tb, err)
	e.tb.Cleanup(func() { _ = listener.Close() }) // a server may have closed it
	return listener
}

// Docker runs the docker command on the engine, and returns its standard output.
func (e *Engine) Docker(args ...string) string {
	e.tb.Helper()
	var complaints strings.Builder
	cmd := e.Command("docker", args...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	require.NoError(e.tb, err, "docker %v: %s%s", args, output, &complaints)
	return strings.TrimSpace(string(output))
}

// Image loads a stand-in image, and returns its tag.
func (e *Engine) Image(opts standin.Options) string {
	e.tb.Helper()
	opts.Host = e.Host
	image, err := standin.Build(e.tb.Context(), opts)
	require.NoError(e.tb, err)
	e.tb.Cleanup(func() { assert.NoError(e.tb, image.Close()) })
	return image.Tag
}
