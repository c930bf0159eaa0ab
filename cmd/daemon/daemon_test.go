package daemon_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/cmd/daemon"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	patience = time.Minute
	atApp    = "github: {url: https://github.example/acme/app}\n"
)

// A program is a daemon that has a backend named memory, and a simulated GitHub.
type program struct {
	*testing.T
	*daemon.Daemon
	github  *githubtest.Server
	workers *backendtest.Memory
	control control.Client
}

func newProgram(t *testing.T, config string) program {
	t.Helper()
	gh := githubtest.New(githubtest.Options{})
	workers := backendtest.NewMemory(backendtest.MemoryOptions{Runner: func(ctx context.Context, jitConfig string, out io.Writer) int {
		return githubtest.RunRunner(ctx, gh.Client(), jitConfig, out)
	}})
	t.Cleanup(func() { workers.Close() })
	dir := t.TempDir()
	p := program{T: t, github: gh, workers: workers, control: control.Client{StateDir: filepath.Join(dir, "state")}}
	p.Daemon = &daemon.Daemon{
		ConfigFile: filepath.Join(dir, "pitcrew.yml"),
		Backends:   map[string]backend.Backend{"memory": workers},
		URL:        "http://127.0.0.1:8080/ci/",
		Logger:     slog.New(slog.NewTextHandler(t.Output(), nil)),
		Getenv:     func(name string) string { return map[string]string{"GITHUB_TOKEN": gh.Token()}[name] },
		HTTPClient: gh.Client(),
	}
	p.configure(config)
	return p
}

func (p program) configure(config string) {
	require.NoError(p, os.WriteFile(p.ConfigFile, []byte("state_dir: state\n"+config), 0o600))
}

// start returns once the daemon answers.
func (p program) start() (stop func()) {
	ctx, cancel := context.WithCancel(p.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(p, p.Daemon.Run(ctx)) })
	stop = func() {
		cancel()
		running.Wait()
	}
	p.Cleanup(stop)
	require.Eventually(p, func() bool {
		_, err := p.control.Status(ctx)
		return err == nil
	}, patience, time.Millisecond)
	return stop
}

func (p program) queue(repository, label string) *githubtest.Job {
	return p.github.Queue(githubtest.JobSpec{Repository: repository, Labels: []string{label}})
}

func (p program) await(job *githubtest.Job, phase githubtest.Phase) {
	p.Helper()
	require.Eventually(p, func() bool { return job.State().Phase == phase }, patience, time.Millisecond)
}

func (p program) runJob(repository, label string) {
	p.Helper()
	job := p.queue(repository, label)
	p.await(job, githubtest.Running)
	job.Finish()
	p.await(job, githubtest.Succeeded)
}

func (p program) get(path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	p.ServeHTTP(answer, httptest.NewRequestWithContext(p.Context(), http.MethodGet, "http://127.0.0.1:8080"+path, http.NoBody))
	return answer
}

func fixed(name string) profile.Profile {
	return profile.Fixed(profile.Spec{Name: name}, profile.Capacity{Max: 2})
}

func TestAProfileRunsOnTheBackendThatItNames(t *testing.T) {
	p := newProgram(t, atApp+"profiles: {linux: {backend: Memory}}")
	p.start()
	p.runJob("acme/app", "linux")

	status, err := p.control.Status(t.Context())
	require.NoError(t, err)
	assert.Empty(t, status.Warnings, "a program with no Docker hears nothing of it")
}

func TestAJobOutlivesARestartThatDropsItsBackendFromTheFile(t *testing.T) {
	p := newProgram(t, atApp+"shutdown: detach\nprofiles: {linux: {backend: memory}}")
	other := backendtest.NewMemory(backendtest.MemoryOptions{})
	t.Cleanup(func() { other.Close() })
	p.Backends["other"] = other
	stop := p.start()
	job := p.queue("acme/app", "linux")
	p.await(job, githubtest.Running)
	stop()

	p.configure(atApp + "profiles: {mac: {backend: other}}")
	p.start()
	status, err := p.control.Status(t.Context())
	require.NoError(t, err)
	job.Finish()
	p.await(job, githubtest.Succeeded)
	require.Eventually(t, func() bool {
		left, err := p.workers.List(t.Context(), status.Owner)
		return err == nil && len(left) == 0
	}, patience, time.Millisecond)
}

func TestTheProgramsPoolsFollowTheFilesScopesThroughAReload(t *testing.T) {
	p := newProgram(t, atApp)
	elsewhere, err := github.NewScope(github.Options{URL: "https://github.example/globex/site", Token: profile.NewSecret(p.github.Token()), HTTPClient: p.github.Client()})
	require.NoError(t, err)
	p.Pools = []pitcrew.Pool{
		{Profile: fixed("nightly"), Backend: p.workers},
		{Profile: fixed("partner"), Backend: p.workers, Scope: elsewhere},
	}
	p.start()
	p.runJob("acme/app", "nightly")
	p.runJob("globex/site", "partner")

	p.configure("github: {url: https://github.example/acme/tools}")
	result, err := p.control.Reload(t.Context(), false)
	require.NoError(t, err)
	require.Empty(t, result.Faults)
	assert.Equal(t, []string{"profile nightly: now served at github.example/acme/tools; no longer takes new jobs at github.example/acme/app"}, result.Changes)
	p.runJob("acme/tools", "nightly")
	p.runJob("globex/site", "partner")
}

func TestAReloadChecksACredentialThatOnlyTheProgramsPoolsUse(t *testing.T) {
	p := newProgram(t, atApp)
	p.Pools = []pitcrew.Pool{{Profile: fixed("nightly"), Backend: p.workers}}
	p.start()
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(p.ConfigFile), "token"), []byte("made-up"), 0o600))
	p.configure("github: {url: https://github.example/acme/app, token_file: token}")

	result, err := p.control.Reload(t.Context(), false)
	require.NoError(t, err)
	require.Len(t, result.Faults, 1)
	assert.Contains(t, result.Faults[0], "github.token_file does not work")
	p.runJob("acme/app", "nightly")
}

// A countingAdmitter counts the managers that join it.
type countingAdmitter struct {
	admission.Admitter
	joins *atomic.Int32
}

func (a countingAdmitter) Join(ctx context.Context, request admission.JoinRequest) (admission.Member, error) {
	a.joins.Add(1)
	return a.Admitter.Join(ctx, request)
}

func TestTheWrapperGetsTheAdmitterThatTheFileAsksFor(t *testing.T) {
	for _, keys := range []string{"budget: 4", "budget: 4, lock_dir: shared"} {
		p := newProgram(t, atApp+"admission: {"+keys+"}\nprofiles: {linux: {backend: memory}}")
		var joins atomic.Int32
		p.WrapAdmitter = func(inner admission.Admitter) admission.Admitter { return countingAdmitter{inner, &joins} }
		p.start()
		p.runJob("acme/app", "linux")

		assert.EqualValues(t, 1, joins.Load(), keys)
		ledger, _ := os.ReadDir(filepath.Join(filepath.Dir(p.ConfigFile), "shared"))
		assert.Equal(t, keys != "budget: 4", len(ledger) > 0, keys)
	}
}

func TestTheHandlerServesUnderItsPrefixWhileTheDaemonRuns(t *testing.T) {
	p := newProgram(t, atApp+"profiles: {linux: {backend: memory}}")
	assert.Equal(t, http.StatusServiceUnavailable, p.get("/ci/healthz").Code)
	stop := p.start()

	assert.Equal(t, "ok\n", p.get("/ci/healthz").Body.String())
	assert.Contains(t, p.get("/ci/metrics").Body.String(), `profile="linux"`)
	assert.Equal(t, http.StatusNotFound, p.get("/metrics").Code)
	assert.NotContains(t, p.get("/ci/").Body.String(), "linux", "the console needs a sign-in")
	link, err := p.control.ConsoleLink(t.Context())
	require.NoError(t, err)
	assert.Regexp(t, `^http://127\.0\.0\.1:8080/ci/sign-in\?`, link)

	stop()
	assert.Equal(t, http.StatusServiceUnavailable, p.get("/ci/healthz").Code)
}

func TestALinkHasAnEscapedPrefixOnce(t *testing.T) {
	p := newProgram(t, atApp+"profiles: {linux: {backend: memory}}")
	p.URL = "http://127.0.0.1:8080/my%20ci"
	p.start()
	link, err := p.control.ConsoleLink(t.Context())
	require.NoError(t, err)
	assert.Regexp(t, "^"+p.URL+"/sign-in", link)
}

func TestTeardownRemovesTheScaleSetsOfTheProgramsParts(t *testing.T) {
	p := newProgram(t, atApp+"profiles: {linux: {backend: memory}}")
	p.Pools = []pitcrew.Pool{{Profile: fixed("nightly"), Backend: p.workers}}
	stop := p.start()
	p.runJob("acme/app", "linux")
	p.runJob("acme/app", "nightly")
	require.ErrorContains(t, p.Teardown(t.Context()), "stop it first")
	stop()
	require.Len(t, p.github.ScaleSets(), 2)

	require.NoError(t, p.Teardown(t.Context()))
	assert.Empty(t, p.github.ScaleSets())
}

func TestTeardownLeavesAnUnusedBackendThatIsDown(t *testing.T) {
	p := newProgram(t, atApp+"profiles: {linux: {backend: memory}}")
	down := backendtest.NewMemory(backendtest.MemoryOptions{Intercept: func(context.Context, backendtest.Call) error { return errors.New("it is down") }})
	t.Cleanup(func() { down.Close() })
	p.Backends["cloud"] = down
	stop := p.start()
	p.runJob("acme/app", "linux")
	stop()

	require.NoError(t, p.Teardown(t.Context()))
	assert.Empty(t, p.github.ScaleSets())
}

// A relabelled profile has the label that was last stored.
type relabelled struct {
	profile.Profile
	label *atomic.Pointer[string]
}

func (r relabelled) Spec() profile.Spec {
	spec := r.Profile.Spec()
	spec.Labels = []string{*r.label.Load()}
	return spec
}

func TestAReloadTellsOfANewSpecOfTheProgramsProfile(t *testing.T) {
	p := newProgram(t, atApp)
	var label atomic.Pointer[string]
	label.Store(new("old"))
	p.Pools = []pitcrew.Pool{{Profile: relabelled{fixed("nightly"), &label}, Backend: p.workers}}
	p.start()

	label.Store(new("new"))
	result, err := p.control.Reload(t.Context(), false)
	require.NoError(t, err)
	assert.Equal(t, []string{"profile nightly: its scale set is replaced"}, result.Changes)
	p.runJob("acme/app", "new")
}

func TestARepositorysFileCannotTakeTheProgramsParts(t *testing.T) {
	p := newProgram(t, atApp+"profiles_from: {repo: acme/app, path: runners.yml}")
	p.github.PutFile("acme/app", "", "runners.yml", []byte("profiles: {nightly: {max: 50}, open: {backend: memory}}"))
	p.Pools = []pitcrew.Pool{{Profile: fixed("nightly"), Backend: p.workers}}
	p.start()

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		status, err := p.control.Status(t.Context())
		require.NoError(c, err)
		assert.Regexp(c, `(?s)nightly is also in the host's own config.*not a backend`, strings.Join(status.Warnings, "\n"))
		assert.Len(c, status.Pools, 1)
	}, patience, time.Millisecond)
}

func TestOneSignalDrainsAlthoughItAlsoEndsTheContext(t *testing.T) {
	p := newProgram(t, atApp+"profiles: {linux: {backend: memory}}")
	p.HandleSignals = true
	unread, log := io.Pipe()
	defer unread.Close()
	p.Logger = slog.New(slog.NewTextHandler(log, nil))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- p.Daemon.Run(ctx) }()
	job := p.queue("acme/app", "linux")
	p.await(job, githubtest.Running)

	cancel()
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
	var owner string
	require.Eventually(t, func() bool {
		status, err := p.control.Status(t.Context())
		owner = status.Owner
		return err == nil && status.ShuttingDown
	}, patience, time.Millisecond)
	job.Finish()
	require.NoError(t, <-ended, "it stops although nobody reads its log")
	left, err := p.workers.List(t.Context(), owner)
	require.NoError(t, err)
	assert.Empty(t, left, "a detached manager leaves its worker")
}

type (
	// plain hides a backend's optional abilities.
	plain        struct{ backend.Backend }
	uncomparable struct {
		backend.Backend
		_ []string
	}
)

func TestPartsThatDoNotFitAreRefusedWithTheirCause(t *testing.T) {
	const linux = atApp + "profiles: {linux: {backend: memory}}\n"
	for _, c := range []struct {
		config string
		change func(program)
		want   string
	}{
		{atApp + "profiles: {linux: {backend: memroy}}", nil, `pitcrew.yml:3:20: profiles.linux.backend is "memroy", which is not a backend: use docker, swarm, tart or memory`},
		{atApp + "profiles: {linux: {backend: memory, env: {A: b}}}", nil, "env needs backend: docker, but this profile's backend is memory"},
		{atApp + "profiles: {linux: {backend: memory, packages: [make]}}", nil, "packages needs backend: docker, but this profile's backend is memory"},
		{linux + "listen: 127.0.0.1:9000", nil, "listen has no effect"},
		{atApp, nil, "profiles is missing"},
		{linux, func(p program) { p.Backends["docker"] = p.workers }, "has the same name as a built-in backend"},
		{linux, func(p program) { p.Backends["Fast"] = p.workers }, "needs a name in lower case"},
		{linux, func(p program) { p.Backends["fast"] = nil }, `"fast" is nil`},
		{linux, func(p program) { p.Pools = []pitcrew.Pool{{}} }, "pool 0 has no Profile"},
		{linux, func(p program) { p.Pools = []pitcrew.Pool{{Profile: fixed("Linux")}} }, "that this program adds itself"},
		{"", func(p program) { p.Pools = []pitcrew.Pool{{Profile: fixed("nightly"), Backend: p.workers}} }, "github.url is missing"},
		{linux, func(p program) { p.Backends["fast"] = uncomparable{} }, `"fast" is nil or cannot be compared`},
		{linux, func(p program) { p.Pools = []pitcrew.Pool{{Profile: fixed("nightly"), Backend: uncomparable{}}} }, "pool 0 has a Backend or a Scope that cannot"},
		{atApp + "profiles: {linux: {backend: memory, resources: {disk: 1GiB}}}", func(p program) { p.Backends["memory"] = plain{p.workers} }, "cannot measure a worker's disk use"},
		{linux, func(p program) { p.URL = "https://ci.example/ci" }, "needs a token of your own"},
		{linux, func(p program) { p.URL = "localhost:8080/ci" }, "URL is not usable"},
	} {
		p := newProgram(t, c.config)
		if c.change != nil {
			c.change(p)
		}
		assert.ErrorContains(t, p.Daemon.Run(t.Context()), c.want)
	}
}
