package swarm_test

import (
	"context"
	"net/http"
	"os"
	"testing"
	"time"

	dockerswarm "github.com/docker/docker/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/swarm"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	// roleVariable makes the test binary a runner.
	roleVariable = "SWARM_TEST_ROLE"
	// githubAddress is on each node's own loopback, so a node that loses its swarm keeps its GitHub.
	githubAddress = "127.0.0.1:8080"
)

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) == "runner" {
		os.Exit(githubtest.RunRunner(context.Background(), nil, os.Getenv("ACTIONS_RUNNER_INPUT_JITCONFIG"), os.Stdout))
	}
	m.Run()
}

// serveOn serves an address on each node, until the test ends or stop is called.
func serveOn(t *testing.T, nodes []*enginetest.Node, address string, handler http.Handler) (stop func()) {
	t.Helper()
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	for _, node := range nodes {
		listener := node.Listen(address)
		go func() { assert.ErrorIs(t, server.Serve(listener), http.ErrServerClosed) }()
	}
	stop = func() { assert.NoError(t, server.Close()) }
	t.Cleanup(stop)
	return stop
}

// manage runs a manager with one pool until the test ends, and returns a way to see that pool.
func manage(t *testing.T, simulator *githubtest.Server, b backend.Backend, spec profile.Spec) func() lifecycle.PoolStatus {
	t.Helper()
	scope, err := github.NewScope(github.Options{
		URL: "http://" + githubAddress + "/acme/app", Token: profile.NewSecret(simulator.Token()), HTTPClient: &http.Client{Transport: simulator},
	})
	require.NoError(t, err)
	manager, err := pitcrew.New(pitcrew.Config{
		StateDir: t.TempDir(), Shutdown: pitcrew.Terminate,
		Pools: []pitcrew.Pool{{Profile: profile.Fixed(spec, profile.Capacity{Max: 4}), Backend: b, Scope: scope}},
	})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	done := make(chan error)
	go func() { done <- manager.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-done)
	})
	return func() lifecycle.PoolStatus {
		status, err := manager.Status(t.Context())
		require.NoError(t, err)
		return status.Pools[0]
	}
}

func TestJobsSpreadOverNodesAndSurviveTheLossOfOne(t *testing.T) {
	logIn(t)
	nodes := enginetest.NewSwarm(t, 2)
	first, second := nodes[0], nodes[1]
	self, err := os.Executable()
	require.NoError(t, err)
	images, digest := push(t, first, first.Image(standin.Options{RunScript: "#!/bin/sh\nexec /bin/runner\n", Programs: map[string]string{"/bin/runner": self}}))
	stopRegistry := serveOn(t, nodes, registryAddress, images)
	simulator := githubtest.New(githubtest.Options{})
	serveOn(t, nodes, githubAddress, simulator)

	b := open(t, first, swarm.Options{Network: "host", Env: map[string]profile.Secret{
		roleVariable: profile.NewSecret("runner"), "GORACE": profile.NewSecret("atexit_sleep_ms=0"),
	}})
	cpus := func() float64 {
		size, err := b.Size(t.Context())
		require.NoError(t, err)
		return size[profile.CPUs]
	}
	perNode := cpus() / 2
	spec := profile.Spec{Name: "linux", Image: pushedImage, Resources: profile.Resources{CPUs: perNode}}
	pool := manage(t, simulator, b, spec)
	queue := func() *githubtest.Job {
		return simulator.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"linux"}})
	}
	reaches := func(job *githubtest.Job, phase githubtest.Phase) {
		t.Helper()
		eventually(t, "a job is "+string(phase), func() bool { return job.State().Phase == phase })
	}

	// Each node pulls the image by digest and runs one job. A third job has to wait.
	near, far := queue(), queue()
	reaches(near, githubtest.Running)
	reaches(far, githubtest.Running)
	assert.Equal(t, []int{1, 1}, []int{running(t, first), running(t, second)})
	assert.Equal(t, pushedImage+"@"+digest, pool().Image)
	if (fixture{T: t, node: first}).tasks(far.State().Runner)[0].NodeID != second.ID {
		near, far = far, near
	}
	third := queue()
	eventually(t, "the pool is withheld", func() bool { return pool().Condition == lifecycle.Withheld })
	assert.Nil(t, pool().LastFailure)

	second.Cut()
	second.Await(dockerswarm.NodeStateDown)
	lost := far.State().Runner
	_, err = b.Wait(t.Context(), lost)
	require.ErrorIs(t, err, backend.ErrUnreachable)
	for _, err = range b.Output(t.Context(), backend.OutputRequest{Name: lost}) { //nolint:revive // only its end matters
	}
	require.ErrorIs(t, err, backend.ErrUnreachable)
	assert.InDelta(t, perNode, cpus(), 0)

	// The other node goes on, while the lost one's worker is kept for as long as it holds its job.
	near.Finish()
	third.Finish()
	reaches(third, githubtest.Succeeded)
	eventually(t, "only the lost worker's service and secret are left", func() bool { return objects(t, first) == 2 })
	second.Reconnect()
	second.Await(dockerswarm.NodeStateReady)
	assert.Equal(t, githubtest.Running, far.State().Phase)
	far.Finish()
	reaches(far, githubtest.Succeeded)
	eventually(t, "nothing is left", func() bool { return objects(t, first) == 0 && len(simulator.Runners()) == 0 })

	stopRegistry()
	_, err = b.Resolve(t.Context(), backend.ResolveRequest{Spec: spec, Refresh: true})
	require.ErrorContains(t, err, "that the manager node can reach "+registryAddress)
	spec.Image += ":latest@" + digest
	resolved, err := b.Resolve(t.Context(), backend.ResolveRequest{Spec: spec, Refresh: true})
	require.NoError(t, err, "a digest needs no registry")
	assert.Equal(t, pushedImage+"@"+digest, resolved.Image)
}

func TestWorkersOnAnotherNodeOutlastTheManagerAndStopOnceDestroyed(t *testing.T) {
	t.Parallel()
	nodes := enginetest.NewSwarm(t, 2)
	manager, remote := nodes[0], nodes[1]
	f := fixture{T: t, Backend: open(t, manager, swarm.Options{Constraints: []string{"node.role==worker"}}), node: manager}
	found, err := remote.API.ImageInspect(t.Context(), remote.Image(standin.Options{RunScript: backendtest.RunnerScript()}))
	require.NoError(t, err)
	open := profile.Spec{Allow: everything}
	failed, req := backend.Request{Name: "failed", Image: found.ID, Spec: open}, backend.Request{Name: "busy", Image: found.ID, Spec: open}
	require.NoError(t, f.Launch(t.Context(), failed, profile.NewSecret("echo ran; exit 3")))
	require.NoError(t, f.Launch(t.Context(), req, profile.NewSecret("sleep 3600")))
	f.wait(failed.Name)

	// Swarm gives each node a deadline to register with a restarted manager. If that passes during the
	// registration, the node is shown as down for good. So this node returns only after its deadline.
	manager.Stop()
	remote.Cut()
	manager.Start()
	remote.Await(dockerswarm.NodeStateDown)
	remote.Reconnect()
	remote.Await(dockerswarm.NodeStateReady)
	assert.Equal(t, backend.Exit{Code: 3}, f.wait(failed.Name))
	assert.Equal(t, []string{"ran"}, f.output(failed.Name))
	assert.Len(t, f.tasks(failed.Name), 1)
	require.NoError(t, f.Destroy(t.Context(), failed.Name))

	remote.Cut()
	for _, err = range f.Output(t.Context(), backend.OutputRequest{Name: req.Name}) { //nolint:revive // only its end matters
	}
	require.ErrorIs(t, err, backend.ErrUnreachable, "a read that began before the node was down")
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	assert.Zero(t, objects(t, manager))
	assert.Equal(t, 1, running(t, remote))
	remote.Reconnect()
	eventually(t, "the worker stops", func() bool { return running(t, remote) == 0 })
}
