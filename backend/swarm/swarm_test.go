package swarm_test

import (
	"context"
	"crypto/rand"
	"iter"
	"testing"

	dockerswarm "github.com/docker/docker/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

const owner = "acme-1"

// A fixture is a backend on a swarm of one node, which holds an image for it.
type fixture struct {
	*testing.T
	*swarm.Backend
	node  *enginetest.Node
	image string
}

// everything is the allow of a spec that a swarm can run on its default bridge.
var everything = []string{"everything"}

func open(t *testing.T, node *enginetest.Node, opts swarm.Options) *swarm.Backend {
	t.Helper()
	opts.Host = node.Host
	b, err := swarm.New(opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return b
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	node := enginetest.NewSwarm(t, 1)[0]
	return fixture{t, open(t, node, swarm.Options{}), node, node.Image(standin.Options{RunScript: backendtest.RunnerScript()})}
}

// with returns the fixture for a subtest.
func (f fixture) with(t *testing.T, opts swarm.Options) fixture {
	t.Helper()
	b, err := f.With(opts)
	require.NoError(t, err)
	f.T, f.Backend = t, b
	return f
}

func (f fixture) request(spec profile.Spec) backend.Request {
	f.Helper()
	spec.Image = f.image
	spec.Allow = everything
	resolved, err := f.Resolve(f.Context(), backend.ResolveRequest{Spec: spec})
	require.NoError(f, err)
	req := backend.Request{Name: rand.Text(), Owner: owner, Spec: spec.WithDefaults(), Image: resolved.Image}
	f.Cleanup(func() { assert.NoError(f, f.Destroy(context.WithoutCancel(f.Context()), req.Name)) })
	return req
}

func (f fixture) launch(spec profile.Spec, script string) string {
	f.Helper()
	req := f.request(spec)
	require.NoError(f, f.Launch(f.Context(), req, profile.NewSecret(script)))
	return req.Name
}

func (f fixture) wait(name string) backend.Exit {
	f.Helper()
	exit, err := f.Wait(f.Context(), name)
	require.NoError(f, err)
	return exit
}

func (f fixture) lines(name, after string) (lines []backend.Line) {
	f.Helper()
	for line, err := range f.Output(f.Context(), backend.OutputRequest{Name: name, After: after}) {
		require.NoError(f, err)
		lines = append(lines, line)
	}
	return lines
}

func (f fixture) output(name string) (texts []string) {
	f.Helper()
	for _, line := range f.lines(name, "") {
		texts = append(texts, line.Text)
	}
	return texts
}

// objects counts a swarm's services and secrets.
func objects(t *testing.T, manager *enginetest.Node) int {
	t.Helper()
	services, err := manager.API.ServiceList(t.Context(), dockerswarm.ServiceListOptions{})
	require.NoError(t, err)
	secrets, err := manager.API.SecretList(t.Context(), dockerswarm.SecretListOptions{})
	require.NoError(t, err)
	return len(services) + len(secrets)
}

func TestSwarmKeepsTheContract(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	backendtest.Run(t, backendtest.Subject{
		Allow: everything,
		Image: f.image, LazyPrepare: true,
		Open: func(t *testing.T) backend.Backend { t.Helper(); return open(t, f.node, swarm.Options{}) },
	})
	assert.Zero(t, objects(t, f.node))
	assert.Zero(t, running(t, f.node))
}

// running counts a node's running containers.
func running(t *testing.T, node *enginetest.Node) int {
	t.Helper()
	info, err := node.API.Info(t.Context())
	require.NoError(t, err)
	return info.ContainersRunning
}

// Output is the backend's, not the test's.
func (f fixture) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return f.Backend.Output(ctx, req)
}
