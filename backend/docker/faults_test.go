package docker_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

// fixtureOn returns a backend that reaches a private engine at host.
func fixtureOn(t *testing.T, engine *enginetest.Engine, host string, image standin.Options) *fixture {
	t.Helper()
	image.RunScript = backendtest.RunnerScript()
	return &fixture{TB: t, Backend: open(t, docker.Options{Host: host}), api: engine.API, image: engine.Image(image), owner: uniqueName()}
}

func proxied(t *testing.T, image standin.Options) (*fixture, *enginetest.Proxy) {
	t.Helper()
	engine := enginetest.New(t, enginetest.Options{})
	proxy := enginetest.NewProxy(t, engine.Host)
	return fixtureOn(t, engine, proxy.Host, image), proxy
}

func (f *fixture) containers() []container.Summary {
	f.Helper()
	all, err := f.api.ContainerList(f.Context(), container.ListOptions{All: true})
	require.NoError(f, err)
	return all
}

func (f *fixture) phases() map[string]backend.Phase {
	f.Helper()
	workers, err := f.List(f.Context(), f.owner)
	require.NoError(f, err)
	phases := map[string]backend.Phase{}
	for _, w := range workers {
		phases[w.Name] = w.Phase
	}
	return phases
}

// hang opens a stream that stays silent, and says when it has.
func hang(hung chan<- struct{}) enginetest.Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.(http.Flusher).Flush()
		hung <- struct{}{}
		<-r.Context().Done()
	}
}

// untilExit is a job that exits with 3 when exit is called.
const untilExit = `trap 'echo last; exit 3' USR1; echo first; sleep 3600 & wait`

func (f *fixture) launchUntilExit() (name string, exit func()) {
	f.Helper()
	req := f.prepare(profile.Spec{})
	require.NoError(f, f.Launch(f.Context(), req, profile.NewSecret(untilExit)))
	for _, err := range f.Backend.Output(f.Context(), backend.OutputRequest{Name: req.Name}) {
		require.NoError(f, err)
		break // the trap is set
	}
	return req.Name, func() {
		require.NoError(f, f.api.ContainerKill(f.Context(), req.Name, "USR1"))
		require.Eventually(f, func() bool { return !f.inspect(req.Name).State.Running }, patience, tick)
	}
}

func TestF31AHungWaitObeysItsCallerAndEndsOnceAListingSeesTheEnd(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, standin.Options{})
	exits, exit := f.launchUntilExit()
	vanishes, _ := f.launchUntilExit()
	hung := make(chan struct{})
	proxy.Spoil("/wait", hang(hung))

	impatient, giveUp := context.WithCancel(t.Context())
	go func() { <-hung; giveUp() }()
	_, err := f.Wait(impatient, exits)
	require.ErrorIs(t, err, context.Canceled, "unknown is not absent")

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var waits sync.WaitGroup
	defer waits.Wait()
	waits.Go(func() {
		got, err := f.Wait(ctx, exits)
		if assert.NoError(t, err) {
			assert.Equal(t, backend.Exit{Code: 3}, got)
		}
	})
	waits.Go(func() {
		_, err := f.Wait(ctx, vanishes)
		assert.ErrorIs(t, err, backend.ErrNotFound)
	})
	<-hung
	<-hung
	exit()
	require.NoError(t, f.api.ContainerRemove(ctx, vanishes, container.RemoveOptions{Force: true}))
	assert.Equal(t, map[string]backend.Phase{exits: backend.Exited}, f.phases())
}

func TestF31AHungLogStreamEndsWithItsWorkerAndLosesNothing(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, standin.Options{})
	name, exit := f.launchUntilExit()
	hung, read := make(chan struct{}), make(chan []string, 1)
	proxy.Spoil("/logs", hang(hung))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	go func() {
		var texts []string
		for line, err := range f.Backend.Output(ctx, backend.OutputRequest{Name: name}) {
			assert.NoError(t, err)
			texts = append(texts, line.Text)
		}
		read <- texts
	}()
	<-hung
	proxy.Mend()
	exit()
	_, err := f.Wait(ctx, name)
	require.NoError(t, err)
	assert.Equal(t, []string{"first", "last"}, <-read)
}

func TestF31AFailedListingIsAnErrorAndNeverAShortList(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, standin.Options{})
	req := f.prepare(profile.Spec{})
	refuse := func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "busy", http.StatusServiceUnavailable)
	}
	for _, tc := range []struct {
		path  string
		fault enginetest.Fault
	}{
		{"/containers/json", refuse},
		{"/containers/json", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = w.Write([]byte("[")) }},
		{"/containers/json", func(http.ResponseWriter, *http.Request, http.Handler) {}},
		{"/archive", refuse},
	} {
		proxy.Spoil(tc.path, tc.fault)
		_, err := f.List(t.Context(), f.owner)
		require.Error(t, err, tc.path)
	}
	proxy.Mend()
	assert.Equal(t, []string{"served"}, f.run(req, "echo served"))
}

func TestF31ACreateThatTimesOutAndSucceedsLeavesNothing(t *testing.T) {
	t.Parallel()
	f, proxy := proxied(t, standin.Options{})
	req := f.request(profile.Spec{})

	// The engine answers just after the caller has given up.
	ctx, giveUp := context.WithCancel(t.Context())
	proxy.Spoil("/containers/create", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		giveUp()
		engine.ServeHTTP(w, r)
	})
	require.Error(t, f.Prepare(ctx, req))
	require.Len(t, f.containers(), 1)
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	require.Empty(t, f.containers())

	// The container appears only after its clean-up.
	held := make(chan func(), 1)
	proxy.Spoil("/containers/create", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		body, _ := io.ReadAll(r.Body) // the engine would refuse a part of it
		late := r.Clone(t.Context())
		late.Body = io.NopCloser(bytes.NewReader(body))
		held <- func() { engine.ServeHTTP(httptest.NewRecorder(), late) }
		http.Error(w, "timed out", http.StatusGatewayTimeout)
	})
	require.ErrorContains(t, f.Prepare(t.Context(), req), "timed out")
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	(<-held)()
	assert.Equal(t, map[string]backend.Phase{req.Name: backend.Preparing}, f.phases())
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	assert.Empty(t, f.containers())
}

func TestF29StrangersWithSimilarNamesAndLabelsAreNotListedOrRemoved(t *testing.T) {
	t.Parallel()
	f, _ := proxied(t, standin.Options{})
	ours := f.prepare(profile.Spec{})
	for name, labels := range map[string]map[string]string{
		ours.Name + "-2":     nil,
		ours.Name + "-copy":  f.inspect(ours.Name).Config.Labels,
		ours.Name + "-owner": {"pitcrew.owner": f.owner},
		ours.Name + "-other": {"pitcrew.format": "1", "pitcrew.owner": f.owner + "x", "pitcrew.worker": ours.Name + "-other"},
		"pitcrew-image-mine": nil,
	} {
		_, err := f.api.ContainerCreate(t.Context(), &container.Config{Image: f.image, Cmd: []string{"sh"}, Labels: labels}, nil, nil, nil, name)
		require.NoError(t, err)
	}
	assert.Equal(t, map[string]backend.Phase{ours.Name: backend.Prepared}, f.phases())
	for _, suffix := range []string{"", "", "-2", "-copy", "-owner"} {
		require.NoError(t, f.Destroy(t.Context(), ours.Name+suffix))
	}
	require.NoError(t, f.Prune(t.Context(), backend.PruneRequest{Owner: f.owner}))
	assert.Len(t, f.containers(), 5)
}

func TestF33JobsFromAnImageWithAVolumeLeaveNothingAndTheirLogsAreCapped(t *testing.T) {
	t.Parallel()
	f, _ := proxied(t, standin.Options{User: "root", Changes: []string{"VOLUME /data"}})
	volumes := func() int {
		listed, err := f.api.VolumeList(t.Context(), volume.ListOptions{})
		require.NoError(t, err)
		return len(listed.Volumes)
	}
	for _, use := range []func(backend.Request){
		func(req backend.Request) { f.run(req, "fill 100 >/data/left; fill 100 >/tmp/left") },
		func(req backend.Request) { require.NoError(t, f.Park(t.Context(), req.Name)) },
	} {
		req := f.prepare(profile.Spec{})
		use(req)
		assert.Subset(t, f.inspect(req.Name).HostConfig.LogConfig.Config, map[string]string{"max-size": "67108864", "max-file": "2"})
		require.Equal(t, 1, volumes())
		require.NoError(t, f.Destroy(t.Context(), req.Name))
	}
	_, err := f.FreeDisk(t.Context())
	require.NoError(t, err)
	assert.Empty(t, f.containers())
	assert.Zero(t, volumes())
}

func TestF35AJobSeesTheConfigOnlyInTheRunnersVariable(t *testing.T) {
	t.Parallel()
	f, _ := proxied(t, standin.Options{})
	req := f.prepare(profile.Spec{Prerun: profile.Hook{Script: "env"}})
	const config = `: s3cret; env; cat /proc/[0-9]*/cmdline /proc/1/environ /.pitcrew/*; echo; echo end`
	output := f.run(req, config)
	require.Contains(t, output, "end")
	assert.Equal(t, []string{"ACTIONS_RUNNER_INPUT_JITCONFIG=" + config},
		slices.DeleteFunc(output, func(line string) bool { return !strings.Contains(line, "s3cret") }))
	metadata, err := json.Marshal(f.inspect(req.Name))
	require.NoError(t, err)
	assert.NotContains(t, string(metadata), "s3cret")
}
