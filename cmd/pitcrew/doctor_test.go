package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/cli"
	"github.com/pitcrew/pitcrew/internal/cli/doctor"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/profile"
)

// A checkup is what doctor found.
type checkup struct {
	*testing.T
	Healthy  bool
	Findings []doctor.Finding
}

// doctor runs the command in this process, and checks what holds for every report.
func (h host) doctor() checkup {
	h.Helper()
	var stdout, stderr bytes.Buffer
	status := cli.Main([]string{"doctor", "--json", "--config", filepath.Join(h.dir, "pitcrew.yml")}, cli.Process{
		Stdout: &stdout, Stderr: &stderr,
		Getenv: func(name string) (value string) {
			for _, variable := range h.env {
				if rest, ok := strings.CutPrefix(variable, name+"="); ok {
					value = rest
				}
			}
			return value
		},
	})
	c := checkup{T: h.T}
	require.NoError(h, json.Unmarshal(stdout.Bytes(), &c), stderr.String())
	assert.NotContains(h, stdout.String(), h.github.Token())
	assert.Equal(h, c.Healthy, len(c.with(doctor.Fault)) == 0)
	assert.Equal(h, map[bool]int{true: 0, false: 1}[c.Healthy], status)
	for _, f := range c.Findings {
		assert.Equal(h, f.Verdict == doctor.OK || f.Verdict == doctor.Skipped, f.Remedy == "", "%v", f)
	}
	return c
}

// with returns the check of each finding that has one of the verdicts.
func (c checkup) with(verdicts ...doctor.Verdict) (checks []doctor.Check) {
	for _, f := range c.Findings {
		if slices.Contains(verdicts, f.Verdict) {
			checks = append(checks, f.Check)
		}
	}
	return checks
}

// says asserts a finding, whose line is "SUBJECTS: DETAIL -> REMEDY".
func (c checkup) says(check doctor.Check, verdict doctor.Verdict, pattern string) checkup {
	c.Helper()
	var lines string
	for _, f := range c.Findings {
		if f.Check == check && f.Verdict == verdict {
			lines += fmt.Sprintf("%s: %s -> %s\n", strings.Join(f.Subjects, ", "), f.Detail, f.Remedy)
		}
	}
	assert.Regexp(c, pattern, lines, "%s %s in %v", check, verdict, c.Findings)
	return c
}

func (c checkup) blames(checks ...doctor.Check) checkup {
	c.Helper()
	assert.Equal(c, checks, c.with(doctor.Fault), "%v", c.Findings)
	return c
}

func (h host) writeConfig(format string, args ...any) {
	require.NoError(h, os.WriteFile(filepath.Join(h.dir, "pitcrew.yml"), fmt.Appendf(nil, format+"\n", args...), 0o600))
}

func (h host) containersOf(image string) []container.Summary {
	found, err := standintest.Engine(h.T).ContainerList(h.Context(), container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("ancestor", image))})
	require.NoError(h, err)
	return found
}

// filesIn returns the content of each file under a folder, and "" for anything else.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		files[path] = string(text)
		return err
	}))
	return files
}

func imageWithRunner(t *testing.T, version string) string {
	t.Helper()
	return standintest.Image(t, standin.Options{RunScript: "#!/bin/sh\n", Files: map[string]string{
		"/home/runner/bin/Runner.Listener.deps.json": `{"libraries": {"Runner.Listener/` + version + `": {}}}`,
	}})
}

// spoilInfo has the engine describe itself with other fields.
func spoilInfo(t *testing.T, proxy *enginetest.Proxy, fields map[string]any) {
	proxy.Spoil("/info", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		answer, info := httptest.NewRecorder(), map[string]any{}
		if engine.ServeHTTP(answer, r); json.Unmarshal(answer.Body.Bytes(), &info) == nil {
			maps.Copy(info, fields)
			assert.NoError(t, json.NewEncoder(w).Encode(info))
		}
	})
}

func TestDoctorPassesAHealthyHostAndLeavesNothingBehind(t *testing.T) {
	image := standintest.Image(t, withTools("cc", "make", "git", "git-lfs", "zstd", "zstdmt", "unzstd", "python3", "pkg-config", "sudo", "docker"))
	proxy := enginetest.NewProxy(t, standintest.Engine(t).DaemonHost())
	spoilInfo(t, proxy, map[string]any{"PidsLimit": true})
	h := newHost(t, proxy.Host)
	h.configure(image, fmt.Sprintf("min_free_disk: 1MiB\nadmission: {budget: {cpus: 1}, lock_dir: %s/locks}", h.dir), "admission: {cost: {cpus: 1}}")
	before := filesIn(t, h.dir)

	c := h.doctor().says(doctor.Runner, doctor.OK, "2.330.0, which is current").says(doctor.Manager, doctor.Warning, "no manager .* -> .*pitcrew run")
	assert.Equal(t, []doctor.Check{
		doctor.Connection, doctor.Credentials, doctor.Scope, doctor.RunnerGroup, doctor.GroupPolicy, doctor.Clock, doctor.Session,
		doctor.Backend, doctor.Limits, doctor.Network, doctor.Image, doctor.Runner, doctor.Worker, doctor.Tools,
		doctor.Disk, doctor.Budget, doctor.StateDir, doctor.LockDir,
	}, c.with(doctor.OK), "%v", c.Findings)
	assert.Regexp(t, `(?s)ok +session +small at .*warning +daemon .*warning +manager .*\n +-> start one.*\n\n0 faults, 2 warnings\.\n$`, h.exits(0, "doctor"))

	assert.Equal(t, before, filesIn(t, h.dir))
	assert.Empty(t, h.github.ScaleSets())
	assert.Empty(t, h.containersOf(image))
}

func TestDoctorDisturbsNoJobAndKnowsWhoseTheSessionIs(t *testing.T) {
	image := runnerImage(t)
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.configure(image, fmt.Sprintf("min_free_disk: off\nadmission: {budget: 2, lock_dir: %s/locks}", h.dir), "")
	manager, _ := h.start()
	job := h.running()
	opened := h.github.Calls(githubtest.OpCreateSession)

	h.doctor().blames().says(doctor.Session, doctor.OK, "the running manager holds").says(doctor.Manager, doctor.OK, "is running").says(doctor.LockDir, doctor.OK, "can be written")
	assert.Equal(t, opened, h.github.Calls(githubtest.OpCreateSession))

	other := h
	other.dir = t.TempDir()
	other.env = append(slices.Clone(h.env), "HOME="+other.dir)
	other.configure(image, "min_free_disk: off", "")
	other.doctor().blames(doctor.Session).says(doctor.Session, doctor.Fault, "small at .*: another manager .* -> .*`instance`")
	rival, expect := other.start()
	other.awaitStatus("another m")
	other.doctor().blames(doctor.Session)
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, rival.Wait())
	assert.Equal(t, githubtest.Running, job.State().Phase)

	require.Eventually(t, func() bool {
		state, _ := os.ReadFile(filepath.Join(h.dir, ".local", "state", "pitcrew", "state.json"))
		return bytes.Contains(state, []byte("session=0"))
	}, patience, 10*time.Millisecond)
	kill(t, manager)
	h.doctor().blames().says(doctor.Session, doctor.OK, "previous manager").says(doctor.LockDir, doctor.Warning, "pitcrew admission forget")

	manager, expect = h.start()
	h.awaitStatus(`small +1 `)
	job.Finish()
	expect(noSignal, "job finished")
	h.exits(0, "pause")
	h.doctor().says(doctor.Manager, doctor.Warning, "small: .* paused -> .*resume").says(doctor.Session, doctor.Unknown, "not serving")
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())
	assert.Equal(t, githubtest.Succeeded, job.State().Phase)

	polls := h.github.Calls(githubtest.OpPoll)
	h.doctor().says(doctor.Session, doctor.OK, "nobody holds the")
	assert.False(t, h.github.ScaleSets()[0].Session)
	assert.Equal(t, polls, h.github.Calls(githubtest.OpPoll))
}

func TestAnInterruptedDoctorRemovesItsContainer(t *testing.T) {
	image := imageWithRunner(t, "2.330.0")
	proxy := enginetest.NewProxy(t, standintest.Engine(t).DaemonHost())
	h := newHost(t, proxy.Host)
	h.configure(image, "", "")
	looking := make(chan struct{}, 1)
	proxy.Spoil("/archive", func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		looking <- struct{}{}
		<-r.Context().Done()
	})
	cmd := h.command("doctor")
	require.NoError(t, cmd.Start())
	require.Eventually(t, func() bool { return len(looking) > 0 }, patience, 10*time.Millisecond)
	require.Len(t, h.containersOf(image), 1)

	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.Error(t, cmd.Wait())
	assert.Equal(t, 1, cmd.ProcessState.ExitCode())
	assert.Empty(t, h.containersOf(image))
}

func TestDoctorFindsWhatIsWrongWithAnEngineOrAnImage(t *testing.T) {
	old, bare := imageWithRunner(t, "2.99.0"), standintest.Image(t, standin.Options{})
	proxy := enginetest.NewProxy(t, standintest.Engine(t).DaemonHost())
	h := newHost(t, proxy.Host)
	spoilInfo(t, proxy, map[string]any{"MemoryLimit": false, "NCPU": 4, "MemTotal": 8 << 30, "SystemTime": time.Now().Add(-time.Hour)})
	h.writeConfig(`github: {url: %q}
min_free_disk: 900TiB
admission: {budget: {memory: 9GiB}}
profiles:
  old: {image: %q, allow: everything, resources: {memory: 1GiB}}
  bare: {image: %q, allow: everything, resources: {memory: 1GiB, cpus: 5}}
  lost: {image: "sha256:%s", allow: everything, resources: {memory: 1GiB}}`, h.url, old, bare, strings.Repeat("0", 64))
	h.doctor().
		says(doctor.Clock, doctor.Fault, "the engine's clock is about 1h.* behind").
		says(doctor.Limits, doctor.Warning, "old, bare, lost: .* ignores resources.memory -> set up the memory cgroup").
		says(doctor.Limits, doctor.Fault, "bare: resources.cpus is 5, but the Docker engine has only 4 -> lower").
		says(doctor.Image, doctor.Fault, "lost: .* has no image sha256:0+, .* -> build or load it").
		says(doctor.Runner, doctor.Fault, "bare: .* has no run.sh .* -> set docker.runner_dir").
		says(doctor.Runner, doctor.Warning, "old: .* runner 2.99.0, and GitHub offers 2.330.0").
		says(doctor.Disk, doctor.Fault, "old, bare, lost: .* no worker starts below 900TiB").
		says(doctor.Worker, doctor.Skipped, "old: waits for the check disk.*\nbare: waits for the check limits.*\nlost: waits for the check image").
		says(doctor.Budget, doctor.Fault, "9GiB memory, but the host has only 8GiB memory")

	h.configure(old, "min_free_disk: off\nadmission: {budget: auto}", "resources: {cpus: 4, memory: 1GiB}")
	h.github.Intercept(func(githubtest.Call) githubtest.Fault { return githubtest.Fault{Status: http.StatusBadGateway} })
	h.doctor().says(doctor.Budget, doctor.Fault, "can never start: it needs 4 cpus, and the budget has 3.6").says(doctor.Runner, doctor.OK, "was created on")

	proxy.Spoil("/distribution/127.0.0.1:1/runner:latest/json", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "unauthorized", http.StatusForbidden)
	})
	h.configure("127.0.0.1:1/runner", "", "")
	h.doctor().says(doctor.Image, doctor.Fault, "cannot be pulled .* -> .*docker login").says(doctor.Runner, doctor.Skipped, "image")

	proxy.Spoil("/nodes", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "[]") })
	h.writeConfig("github: {url: %q}\nprofiles: {far: {backend: swarm, image: %q}}", h.url, old)
	h.doctor().says(doctor.Limits, doctor.Fault, "no ready, active node .* -> add a node").says(doctor.Disk, doctor.Unknown, "each node").
		says(doctor.Network, doctor.Fault, "far: workers cannot be confined .* on a swarm -> set `allow: everything`")
}

func TestDoctorFindsAnEngineThatIsInNoSwarm(t *testing.T) {
	h := newHost(t, enginetest.New(t, enginetest.Options{}).Host)
	h.writeConfig("github: {url: %q}\nprofiles: {far: {backend: swarm, image: 127.0.0.1:1/runner}}", h.url)
	h.doctor().blames(doctor.Backend).says(doctor.Backend, doctor.Fault, "not a swarm's manager node -> .*docker swarm init")
}

func TestDoctorChecksTartWithoutPullingOrCloning(t *testing.T) {
	m := newMac(t)
	m.serve(filepath.Join(m.dir, "unmade"), "ios")
	m.doctor().blames().says(doctor.Image, doctor.Unknown, "not been pulled yet -> .*tart pull")
	assert.NoDirExists(t, filepath.Join(m.dir, "unmade"))

	m.tart.CreateVM("base", faketart.Image{})
	m.writeConfig(`github: {url: %q}
min_free_disk: off
profiles:
  good: {backend: tart, image: base, tart: {path: %q, home: %q}}
  bad: {backend: tart, image: typo, tart: {path: %[2]q, home: %[3]q, shares: [/no/such/folder]}}`, m.url, m.tart.Path, m.tart.Home)
	m.doctor().blames(doctor.Limits, doctor.Image).says(doctor.Image, doctor.OK, "good: base is a local VM").
		says(doctor.Image, doctor.Fault, "bad: there is no VM named typo").says(doctor.Runner, doctor.Unknown, "good: the runner's version can be read only in a booted VM")

	m.tart.SetVersion("2.20.0")
	m.doctor().blames(doctor.Backend).says(doctor.Backend, doctor.Fault, `good, bad: tart's version is "2.20.0".* -> upgrade it`)
	for _, call := range m.tart.Calls() {
		assert.Contains(t, []string{"--version", "list"}, call[0])
	}
}

func TestDoctorFindsFoldersThatAManagerCouldNotUse(t *testing.T) {
	h := withoutEngine(t)
	locks := filepath.Join(h.dir, "locks")
	h.configure("runner", fmt.Sprintf("state_dir: %s/state\nadmission: {budget: 2, lock_dir: %[1]s/locks}", filepath.Join(h.dir, "pitcrew.yml")), "")
	h.doctor().blames(doctor.Backend, doctor.StateDir, doctor.LockDir).says(doctor.LockDir, doctor.Fault, "pitcrew.yml is a file.* -> .*admission.lock_dir")

	h.configure("runner", fmt.Sprintf("admission: {budget: 2, lock_dir: %s}", locks), "")
	member, err := admission.FileLock(locks).Join(t.Context(), admission.JoinRequest{Owner: "gone"})
	require.NoError(t, err)
	one := profile.Quantities{profile.Units: 1}
	_, err = member.Sync(t.Context(), admission.State{Budget: one, Pools: []admission.Pool{{Profile: "build", Leases: []admission.Leases{{Cost: one, Working: 1}}}}})
	require.NoError(t, err)
	require.NoError(t, member.Close())
	before := filesIn(t, locks)
	h.doctor().says(doctor.LockDir, doctor.Warning, "pitcrew admission forget gone")
	assert.Equal(t, before, filesIn(t, locks))

	require.NoError(t, os.WriteFile(filepath.Join(locks, "ledger.json"), []byte("{"), 0o600))
	h.doctor().says(doctor.LockDir, doctor.Fault, "is damaged -> delete it")
}
