package swarm_test

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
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

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, time.Minute, 50*time.Millisecond, what)
}

// tasks returns those of a worker, oldest first.
func (f fixture) tasks(name string) []dockerswarm.Task {
	f.Helper()
	tasks, err := f.node.API.TaskList(f.Context(), dockerswarm.TaskListOptions{Filters: filters.NewArgs(filters.Arg("label", "pitcrew.worker="+name))})
	require.NoError(f, err)
	slices.SortFunc(tasks, func(a, b dockerswarm.Task) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return tasks
}

func (f fixture) container(name string) container.InspectResponse {
	f.Helper()
	found, err := f.node.API.ContainerInspect(f.Context(), f.tasks(name)[0].Status.ContainerStatus.ContainerID)
	require.NoError(f, err)
	return found
}

func TestWorkersOnOneNode(t *testing.T) {
	t.Parallel()
	shared := newFixture(t)
	for name, check := range map[string]func(fixture){
		"SecretsReachTheRunnerAndNoMetadata":       secretsStayOutOfMetadata,
		"AKillAtTheMemoryLimitIsReported":          memoryLimit,
		"NoRoomLeavesNothingThatCouldStart":        noRoom,
		"ASecretWithNoServiceIsListedAndDestroyed": straySecret,
		"AWorkerThatCannotStartSaysWhy":            failedStarts,
		"AJobSeesItsUserCPUsAndMemory":             jobEnvironment,
		"SizeCountsTheNodesThatSwarmWouldChoose":   sizeAgreesWithSwarm,
	} {
		t.Run(name, func(t *testing.T) { check(shared.with(t, swarm.Options{})) })
		assert.Zero(t, objects(t, shared.node), name)
	}
}

func secretsStayOutOfMetadata(f fixture) {
	const value = "hush-1 'a' \"b\" $HOME `c` \\ {{.Node.ID}}\né"
	f = f.with(f.T, swarm.Options{Env: map[string]profile.Secret{"TOKEN": profile.NewSecret(value)}})
	spec := profile.Spec{Prerun: profile.Hook{Script: `echo "{{ ${TOKEN%% *} ${ACTIONS_RUNNER_INPUT_JITCONFIG-none}"`}}
	name := f.launch(spec, `: hush-2; printf '%s\n' "$TOKEN"; env`)
	output := f.output(name)
	require.Greater(f, len(output), 3)
	assert.Equal(f, "{{ hush-1 none", output[0])
	assert.Equal(f, value, output[1]+"\n"+output[2])
	assert.NotRegexp(f, "(?m)^(pitcrew_|TINI_)", strings.Join(output, "\n"))

	services, err := f.node.API.ServiceList(f.Context(), dockerswarm.ServiceListOptions{})
	require.NoError(f, err)
	secrets, err := f.node.API.SecretList(f.Context(), dockerswarm.SecretListOptions{})
	require.NoError(f, err)
	metadata, err := json.Marshal([]any{services, secrets, f.tasks(name), f.container(name)})
	require.NoError(f, err)
	assert.Contains(f, string(metadata), name)
	assert.NotContains(f, string(metadata), "hush")
}

func memoryLimit(f fixture) {
	name := f.launch(profile.Spec{Resources: profile.Resources{CPUs: 0.5, Memory: 16 << 20}}, `x=x; while :; do x=$x$x; done`)
	assert.Equal(f, backend.Exit{Code: 137, OutOfMemory: true}, f.wait(name))
	limits := f.container(name).HostConfig
	assert.Equal(f, []int64{5e8, 16 << 20}, []int64{limits.NanoCPUs, limits.Memory})
}

func jobEnvironment(f fixture) {
	nproc, err := exec.LookPath("nproc")
	require.NoError(f, err)
	const script = `echo "${USER-unset} $(/opt/nproc) ${RUNNER_TOOL_CACHE-unset}"; : >/dev/shm/mine && set -- $(df -Pk /dev/shm) && echo "$9"`
	limited := profile.Resources{CPUs: 0.5, Memory: 512 << 20}
	for want, tc := range map[string]struct {
		image     standin.Options
		env       map[string]profile.Secret
		resources profile.Resources
	}{
		"runner 1 unset, 262144": {resources: limited},
		"root 2 unset, 65536":    {image: standin.Options{User: "root"}, resources: profile.Resources{CPUs: 1.01}},
		"unset 1 unset, 262144":  {image: standin.Options{User: "4242", Changes: []string{"ENV AGENT_TOOLSDIRECTORY=/tools"}}, resources: limited},
		"ada 7 unset, 262144":    {image: standin.Options{Changes: []string{"ENV USER=ada OMP_NUM_THREADS=7"}}, resources: limited},
		"bob 9 unset, 262144": {
			env: map[string]profile.Secret{"USER": profile.NewSecret("bob"), "OMP_NUM_THREADS": profile.NewSecret("9")}, resources: limited,
		},
	} {
		f := f.with(f.T, swarm.Options{Env: tc.env})
		tc.image.RunScript = backendtest.RunnerScript()
		tc.image.Programs = map[string]string{"/opt/nproc": nproc}
		f.image = f.node.Image(tc.image)
		name := f.launch(profile.Spec{Resources: tc.resources}, script)
		assert.Equal(f, want, strings.Join(f.output(name), ", "))
		require.NoError(f, f.Destroy(f.Context(), name))
	}
}

func noRoom(f fixture) {
	size, err := f.Size(f.Context())
	require.NoError(f, err)
	whole := profile.Spec{Resources: profile.Resources{CPUs: size[profile.CPUs]}}
	first := f.launch(whole, "sleep 3600")

	req := f.request(whole)
	err = f.Launch(f.Context(), req, profile.NewSecret("sleep 3600"))
	require.ErrorIs(f, err, backend.ErrNoRoom)
	require.ErrorContains(f, err, "insufficient resources")
	assert.Equal(f, 2, objects(f.T, f.node), "the first worker's service and secret")
	eventually(f.T, "the pending task is gone", func() bool { return len(f.tasks(req.Name)) == 0 })

	require.NoError(f, f.Destroy(f.Context(), first))
	assert.Zero(f, running(f.T, f.node))
	assert.Zero(f, f.wait(f.launch(whole, "exit 0")), "nothing has taken the room")
}

func straySecret(f fixture) {
	proxy := enginetest.NewProxy(f.T, f.node.Host)
	proxy.Spoil("/services/create", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	crashing, err := swarm.New(swarm.Options{Host: proxy.Host})
	require.NoError(f, err)
	defer crashing.Close()
	req := f.request(profile.Spec{})
	req.Metadata = map[string]string{"pool": "linux"}
	require.Error(f, crashing.Launch(f.Context(), req, profile.NewSecret("exit 0")))

	workers, err := f.List(f.Context(), owner)
	require.NoError(f, err)
	require.Len(f, workers, 1)
	assert.Equal(f, backend.Worker{Name: req.Name, Phase: backend.Preparing, Created: workers[0].Created, Metadata: req.Metadata}, workers[0])
	_, err = f.Wait(f.Context(), req.Name)
	require.ErrorIs(f, err, backend.ErrNotFound)
}

func failedStarts(f fixture) {
	jit := profile.NewSecret("exit 0")
	for want, opts := range map[string]swarm.Options{"swarm.runner_dir": {RunnerDir: "/opt/runner"}, "swarm.network": {Network: "absent"}} {
		f := f.with(f.T, opts)
		require.ErrorContains(f, f.Launch(f.Context(), f.request(profile.Spec{}), jit), want)
	}
	req := f.request(profile.Spec{})
	require.ErrorContains(f, f.Launch(f.Context(), req, profile.NewSecret(strings.Repeat("x", 200<<10))), "JIT config")

	req.Image = "sha256:" + strings.Repeat("0", 64)
	require.ErrorIs(f, f.Prepare(f.Context(), req), backend.ErrImageGone)
	require.ErrorContains(f, f.Launch(f.Context(), req, jit), "No such image")
	assert.NotZero(f, f.wait(req.Name).Code)
	assert.Empty(f, f.output(req.Name))
}

func sizeAgreesWithSwarm(f fixture) {
	f.node.Update(func(spec *dockerswarm.NodeSpec) { spec.Labels = map[string]string{"pool.kind": "CI"} })
	for constraint, allowed := range map[string]bool{
		"Node.Labels.pool.kind == ci": true, "node.labels.Pool.kind==ci": false,
		"engine.labels.pool.kind!=ci": true, "node.role==worker": false,
		"node.ip==10.213.0.0/16": true, "node.id!=" + f.node.ID: false,
	} {
		f := f.with(f.T, swarm.Options{Constraints: []string{constraint}})
		size, err := f.Size(f.Context())
		require.NoError(f, err)
		assert.Equal(f, allowed, size[profile.CPUs] > 0, constraint)
		err = f.Launch(f.Context(), f.request(profile.Spec{}), profile.NewSecret("exit 0"))
		if allowed {
			require.NoError(f, err, constraint)
		} else {
			require.ErrorIs(f, err, backend.ErrNoRoom, constraint)
		}
	}

	f.node.Update(func(spec *dockerswarm.NodeSpec) { spec.Availability = dockerswarm.NodeAvailabilityPause })
	defer f.node.Update(func(spec *dockerswarm.NodeSpec) { spec.Availability = dockerswarm.NodeAvailabilityActive })
	size, err := f.Size(f.Context())
	require.NoError(f, err)
	assert.Equal(f, profile.Quantities{profile.CPUs: 0, profile.Memory: 0}, size)
	resolved, err := f.Resolve(f.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: f.image, Allow: everything}})
	require.NoError(f, err)
	assert.Regexp(f, "no digest.*no ready, active node", strings.Join(resolved.Warnings, " "))
}

func TestAJobThatEndedNeverRunsAgainAndStaysReadable(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	failed := f.launch(profile.Spec{}, "echo ran; exit 3")
	killed := f.launch(profile.Spec{}, "echo ran; sleep 3600")
	for _, err := range f.Output(t.Context(), backend.OutputRequest{Name: killed}) {
		require.NoError(t, err)
		break
	}
	require.NoError(t, f.node.API.ContainerKill(t.Context(), f.container(killed).ID, "KILL"))
	f.wait(killed)
	restart := func(end func(), names ...string) {
		end()
		f.node.Start()
		f.node.Await(dockerswarm.NodeStateReady)
		// A task that the restart had brought back would be ahead of this one.
		f.wait(f.launch(profile.Spec{}, "exit 0"))
		for _, name := range names {
			f.wait(name)
			for _, replacement := range f.tasks(name)[1:] {
				assert.Equal(t, dockerswarm.TaskStateReady, replacement.DesiredState)
			}
		}
		assert.Zero(t, running(t, f.node))
	}

	restart(f.node.Kill, failed, killed)
	for name, code := range map[string]int{failed: 3, killed: 137} {
		assert.Equal(t, backend.Exit{Code: code}, f.wait(name))
		assert.Equal(t, []string{"ran"}, f.output(name))
	}

	// A clean shutdown removes the node's own containers, and their logs with them.
	interrupted := f.launch(profile.Spec{}, "sleep 3600")
	restart(f.node.Stop, failed, killed, interrupted)
	assert.Equal(t, []int{255, 137, 255}, []int{f.wait(failed).Code, f.wait(killed).Code, f.wait(interrupted).Code})
	lines := f.lines(failed, "")
	require.Len(t, lines, 1)
	assert.True(t, lines[0].Gap)
	assert.Empty(t, f.lines(failed, lines[0].Cursor))
}

func TestAnEngineOutsideASwarmNamesTheRemedy(t *testing.T) {
	t.Parallel()
	b := open(t, &enginetest.Node{Engine: enginetest.New(t, enginetest.Options{})}, swarm.Options{})
	_, err := b.Size(t.Context())
	require.ErrorContains(t, err, "set swarm.host to one, or run `docker swarm init`")
	require.ErrorContains(t, b.Destroy(t.Context(), "worker"), "swarm init", "an outage is not a missing worker")
}

func TestPodmanIsRefusedByName(t *testing.T) {
	t.Parallel()
	proxy := enginetest.NewProxy(t, enginetest.New(t, enginetest.Options{}).Host)
	proxy.Spoil("", enginetest.AsPodman)
	b, err := swarm.New(swarm.Options{Host: proxy.Host})
	require.NoError(t, err)
	defer b.Close()
	const want = "is Podman 5.8.6, which PitCrew does not support: install Docker Engine, and set swarm.host"
	_, err = b.Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Allow: everything}})
	require.ErrorContains(t, err, want)
	require.ErrorContains(t, b.Launch(t.Context(), backend.Request{Name: "worker", Spec: profile.Spec{Allow: everything}}, profile.NewSecret("exit 0")), want)
}

func TestBadOptionsNameTheirKey(t *testing.T) {
	t.Parallel()
	env := func(name, value string) map[string]profile.Secret {
		return map[string]profile.Secret{name: profile.NewSecret(value)}
	}
	for want, opts := range map[string]swarm.Options{
		"swarm.host":                           {Host: "/run/docker.sock"},
		"swarm.runner_dir":                     {RunnerDir: "runner"},
		`swarm.constraints has "pool==ci"`:     {Constraints: []string{"pool==ci"}},
		`swarm.constraints has "node.role=a"`:  {Constraints: []string{"node.role=a"}},
		`swarm.constraints has "node.id=='a'"`: {Constraints: []string{"node.id=='a'"}},
		"env.ACTIONS_RUNNER_INPUT_NAME is":     {Env: env("ACTIONS_RUNNER_INPUT_NAME", "")},
		`env has a bad name that starts "A=":`: {Env: env("A=hunter2", "")},
		`env has a bad name that starts "A;":`: {Env: env("A;B", "")},
		"env.A contains a NUL":                 {Env: env("A", "\x00")},
		"env.A has 204800 bytes":               {Env: env("A", strings.Repeat("x", 200<<10))},
		"bytes in all":                         {Env: env("A", strings.Repeat("'", 100<<10))},
	} {
		_, err := swarm.New(opts)
		assert.ErrorContains(t, err, want)
	}
}
