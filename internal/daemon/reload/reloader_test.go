package reload

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
	"github.com/pitcrew/pitcrew/internal/daemon/runson"
	"github.com/pitcrew/pitcrew/profile"
)

// An installation is a reloader and its manager on a virtual clock, with workers in memory.
type installation struct {
	*testing.T
	github  *githubtest.Server
	workers *backendtest.Memory
	dir     string
	log     transcript

	manager  *pitcrew.Manager
	reloader *Reloader
	stop     func()
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) count(text string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Count(t.text.String(), text)
}

// inMemory is a manager whose every pool has one backend.
type inMemory struct {
	*pitcrew.Manager
	workers *backendtest.Memory
}

func (m inMemory) adapt(c pitcrew.Config) pitcrew.Config {
	c.Pools, c.FormerBackends = slices.Clone(c.Pools), slices.Clone(c.FormerBackends)
	for i := range c.Pools {
		c.Pools[i].Backend = m.workers
	}
	for i := range c.FormerBackends {
		c.FormerBackends[i] = m.workers
	}
	return c
}

func (m inMemory) Apply(ctx context.Context, c pitcrew.Config) error {
	return m.Manager.Apply(ctx, m.adapt(c))
}

func install(t *testing.T, test func(*installation)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		i := &installation{T: t, github: githubtest.New(githubtest.Options{Users: []string{"ada"}}), dir: t.TempDir(), stop: func() {}}
		i.workers = backendtest.NewMemory(backendtest.MemoryOptions{Runner: func(ctx context.Context, jit string, out io.Writer) int {
			return githubtest.RunRunner(ctx, i.github.Client(), jit, out)
		}})
		defer i.workers.Close()
		defer func() { i.stop() }()
		i.write("token", i.github.Token())
		test(i)
	})
}

func (i *installation) write(name, text string) {
	require.NoError(i, os.WriteFile(filepath.Join(i.dir, name), []byte(text), 0o600))
}

func (i *installation) configure(scope, rest string) {
	i.write("f.yml", "state_dir: state\nshutdown: detach\ngithub: {url: git.test/"+scope+", token_file: token}\n"+rest)
}

// restart stops the manager, if one runs, and starts another.
func (i *installation) restart() error {
	i.stop()
	r, err := Load(i.Context(), Options{
		Env: assemble.Environment{
			HTTPClient: i.github.Client(),
			Getenv:     func(name string) string { return map[string]string{"DOCKER_HOST": "unix:///absent.sock"}[name] },
		},
		Read:     func() (*config.Document, error) { return config.Load("f.yml", config.Dirs{Work: i.dir}) },
		Logger:   slog.New(slog.NewTextHandler(&i.log, nil)),
		Announce: func(specs []profile.Spec) { assert.NoError(i, runson.Write(&i.log, specs)) },
	})
	if err != nil {
		return err
	}
	m := inMemory{workers: i.workers}
	m.Manager, err = pitcrew.New(m.adapt(r.Setup().Config))
	require.NoError(i, err)
	ctx, cancel := context.WithCancel(i.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(i, m.Run(ctx)) })
	running.Go(func() { r.Run(ctx, m) })
	i.manager = m.Manager
	i.reloader = r
	i.stop = func() { cancel(); running.Wait() }
	time.Sleep(time.Second)
	return nil
}

// serving returns the pools, and then the warnings.
func (i *installation) serving() (pools []string, warnings string) {
	status, err := i.manager.Status(i.Context())
	require.NoError(i, err)
	for _, p := range status.Pools {
		pools = append(pools, p.Profile+" "+strings.TrimPrefix(p.Scope, "https://git.test/"))
	}
	return pools, strings.Join(slices.Concat(status.Warnings, i.reloader.Snapshot().Warnings), "\n")
}

// expect checks the pools, and that the warnings hold a text, or else that there are none.
func (i *installation) expect(warning string, pools ...string) {
	i.Helper()
	got, warnings := i.serving()
	assert.Equal(i, pools, got)
	if assert.Contains(i, warnings, warning); warning == "" {
		assert.Empty(i, warnings)
	}
}

func (i *installation) reloaded(dryRun bool) control.Reload {
	result, err := i.reloader.Reload(i.Context(), dryRun)
	require.NoError(i, err)
	time.Sleep(time.Second)
	return result
}

func (i *installation) outage(on bool) {
	i.github.Intercept(nil)
	if on {
		i.github.Intercept(func(githubtest.Call) githubtest.Fault { return githubtest.Fault{Status: http.StatusBadGateway} })
	}
}

func (i *installation) push(text string) { i.github.PutFile("acme/ci", "", "p.yml", []byte(text)) }

const fromRepository = "profiles_from: {repo: acme/ci, path: p.yml}\nprofiles: {local: }\n"

func TestADryRunSaysWhatAReloadThenDoes(t *testing.T) {
	install(t, func(i *installation) {
		i.configure("acme", "profiles: {same: , sized: {max: 2}, hooked: , labelled: , gone: }")
		require.NoError(i, i.restart())
		assert.Empty(i, i.reloaded(false).Changes)
		assert.Equal(i, 5, i.github.Calls(githubtest.OpCreateSession), "an unchanged scope keeps its sessions")

		i.configure("acme", "admission: {budget: 9}\nprofiles: {same: , sized: {max: 3}, hooked: {prerun: login hunter2}, labelled: {labels: gpu}, new: }")
		i.write("token", i.github.AddToken(githubtest.Grant{}))
		want := []string{
			"budget: from none to 9 units",
			"credentials: signs in again at git.test/acme",
			"profile sized: changes max from 2 to 3",
			"profile hooked: changes prerun; idle and stopped workers are replaced",
			"profile labelled: changes labels; its scale set is replaced",
			"profile new: added",
			"profile gone: removed; its jobs finish, and its scale set stays until teardown",
		}
		assert.Equal(i, want, i.reloaded(true).Changes)
		i.expect("", "same acme", "sized acme", "hooked acme", "labelled acme", "gone acme")

		i.github.RevokeToken(i.github.Token())
		assert.Equal(i, want, i.reloaded(false).Changes)
		i.expect("", "same acme", "sized acme", "hooked acme", "labelled acme", "new acme")
		job := i.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"gpu"}, Duration: time.Second})
		time.Sleep(time.Minute)
		assert.Equal(i, githubtest.Succeeded, job.State().Phase)
		assert.Equal(i, 2, i.log.count("runs-on: "), "for new and labelled alone")
		assert.Zero(i, i.log.count("hunter2"))
	})
}

func TestABadReloadChangesNothing(t *testing.T) {
	install(t, func(i *installation) {
		i.push("profiles: {remote: }")
		i.configure("acme", fromRepository)
		require.NoError(i, i.restart())
		for text, want := range map[string]string{
			"profiles: {other: {max: x}}":                           "f.yml:4:20: profiles.other.max",
			"admission: {lock_dir: shared}\n" + fromRepository:      "admission.lock_dir cannot change while the manager runs",
			strings.Replace(fromRepository, "p.yml", "typo.yml", 1): "there is no such file",
			strings.Replace(fromRepository, "local", "remote", 1):   "is also in the host's own config",
		} {
			i.configure("acme", text)
			assert.Contains(i, strings.Join(i.reloaded(false).Faults, "\n"), want)
			assert.Equal(i, 1, i.log.count(want))
			i.expect("", "local acme", "remote acme")
		}
		i.write("f.yml", "state_dir: moved\ngithub: {url: git.test/acme, token_file: token}\n"+fromRepository)
		assert.Equal(i, []string{"f.yml:1:1: state_dir cannot change while the manager runs: put the old value back, or restart"}, i.reloaded(false).Faults)
	})
}

func TestProfilesFollowTheirRepositoryAndABadFileIsReportedOnce(t *testing.T) {
	install(t, func(i *installation) {
		i.push("\ufeffprofiles:\r\n  a:\r\n")
		i.configure("acme", fromRepository)
		require.NoError(i, i.restart())
		i.expect("", "local acme", "a acme")

		i.write("f.yml", "half edited: [")
		i.push("profiles: {b: }")
		time.Sleep(feed.FileInterval)
		i.expect("", "local acme", "b acme")

		i.push("profiles: {c: {docker: {network: host}}}")
		time.Sleep(10 * feed.FileInterval)
		const fault = "git.test/acme/ci/p.yml:1:25: profiles.c.docker.network cannot be set"
		i.expect(fault, "local acme", "b acme")
		assert.Equal(i, 1, i.log.count(fault))

		i.configure("acme", fromRepository)
		require.NoError(i, i.restart())
		i.expect(fault, "local acme", "b acme")

		i.push("profiles: {}")
		time.Sleep(feed.FileInterval)
		i.expect("", "local acme")
	})
}

func TestTheLastGoodCopyServesThroughAnOutageAndARestart(t *testing.T) {
	install(t, func(i *installation) {
		i.push("profiles: {a: {hot: 1}}")
		i.configure("acme", fromRepository)
		require.NoError(i, i.restart())
		hot := i.workers.Workers()
		require.Len(i, hot, 1)

		i.outage(true)
		time.Sleep(10 * feed.FileInterval)
		assert.Equal(i, 1, i.log.count("cannot be fetched"))
		assert.Empty(i, i.reloaded(false).Faults)
		require.NoError(i, i.restart())
		i.expect("its last good copy stays in use", "local acme", "a acme")
		i.outage(false)
		time.Sleep(10 * feed.FileInterval)
		i.expect("", "local acme", "a acme")
		assert.Equal(i, hot[0].Name, i.workers.Workers()[0].Name)

		i.outage(true)
		i.configure("acme", strings.Replace(fromRepository, "p.yml", "p.yml, ref: other", 1))
		require.NoError(i, i.restart())
		_, warnings := i.serving()
		assert.Contains(i, warnings, "p.yml@other cannot be fetched, so nothing from it is used")
	})
}

func TestAnUnreadableCopyIsNotTakenForNoProfiles(t *testing.T) {
	install(t, func(i *installation) {
		i.push("profiles: {a: }")
		i.configure("acme", fromRepository)
		require.NoError(i, i.restart())
		i.outage(true)
		for text, want := range map[string]string{`{"version": 2}`: "has format 2", `{"vers`: "is damaged"} {
			i.stop()
			i.write("state/fetched.json", text)
			require.ErrorContains(i, i.restart(), want)
		}
		i.outage(false)
		require.NoError(i, i.restart())
		i.expect("", "local acme", "a acme")
	})
}

func TestAWildcardFollowsTheOwnersPrivateRepositories(t *testing.T) {
	install(t, func(i *installation) {
		i.configure("ada/*", "profiles: {a: }")
		require.NoError(i, i.restart())
		i.expect("")

		for _, name := range []string{"ada/one", "ada/two", "ada/site", "acme/app"} {
			i.github.AddRepository(githubtest.Repository{Name: name})
		}
		i.github.SetVisibility("ada/site", githubtest.Public)
		time.Sleep(feed.OwnerInterval)
		i.expect("", "a ada/one", "a ada/two")
		job := i.github.Queue(githubtest.JobSpec{Repository: "ada/two", Labels: []string{"a"}})
		time.Sleep(time.Second)

		i.outage(true)
		require.NoError(i, i.restart())
		i.expect("git.test/ada/* cannot be fetched", "a ada/one", "a ada/two")
		i.outage(false)
		i.github.AddRepository(githubtest.Repository{Name: "ada/two", Archived: true})
		time.Sleep(2 * feed.OwnerInterval)
		job.Finish()
		time.Sleep(time.Minute)
		assert.Equal(i, githubtest.Succeeded, job.State().Phase)
		i.expect("", "a ada/one")
	})
}
