package main

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// cacheSize is more than the buffers between the mirror and a step hold.
	cacheSize = 32 << 20
	// layerSize is the size of the file that BuildKit builds an image of.
	layerSize = 16 << 20
	// slowPatience is for what may have to wait for images to be made.
	slowPatience = 5 * patience
)

const mirrorConfig = `github: {url: "` + siteURL + `/acme", ca_file: site.pem}
state_dir: state
min_free_disk: off
listen: off
mirror: on
profiles:
  plain: {image: pitcrew.invalid/runner, docker: {ca_file: site.pem}}
  direct: {image: pitcrew.invalid/runner, docker: {ca_file: site.pem}, mirror: off}
  confined:
    image: pitcrew.invalid/runner
    docker_in_jobs: true
    docker: {ca_file: site.pem, sidecar: {image: pitcrew.invalid/daemon}}
  open:
    image: pitcrew.invalid/runner
    docker_in_jobs: true
    allow: everything
    docker: {ca_file: site.pem, sidecar: {image: pitcrew.invalid/daemon}}
  proxied:
    image: pitcrew.invalid/runner
    docker_in_jobs: true
    docker:
      ca_file: site.pem
      sidecar: {image: pitcrew.invalid/daemon}
      proxy: {http: "http://` + proxyAddress + `:3128", https: "http://` + proxyAddress + `:3128"}
`

var transferAction = &githubtest.Action{Name: "acme/transfer@v1", Files: os.DirFS("testdata/transfer"), Main: "index.js"}

// A mirrorHost runs a manager with the mirror on a private engine. Its jobs have a real node.
type mirrorHost struct {
	host
	engine  *enginetest.Engine
	site    *site
	manager *managerProcess
}

// A managerProcess may be started by one subtest and ended by another.
type managerProcess struct {
	*exec.Cmd
	log io.Writer
}

func newMirrorHost(t *testing.T) mirrorHost {
	t.Helper()
	engine := enginetest.NewCurrent(t, enginetest.Options{Bridge: true, OnDisk: true})
	m := mirrorHost{host: newHost(t, engine.Host), engine: engine, manager: &managerProcess{log: t.Output()}}
	m.site = newSite(t, engine, m.github)
	m.loadImages()
	_, err := m.github.PublishAction("acme/transfer", transferAction.Files, githubtest.Public)
	require.NoError(t, err)
	m.write("site.pem", string(m.site.certificate))
	m.write("pitcrew.yml", mirrorConfig)
	m.startManager()
	t.Cleanup(func() {
		_ = m.manager.Process.Kill() // it may have been stopped
		_ = m.manager.Wait()
	})
	return m
}

func (m mirrorHost) loadImages() {
	const source = "../../internal/testing/standin/listener"
	built := filepath.Join(m.dir, "listener")
	build := exec.CommandContext(m.Context(), "go", "build", "-o", built, source)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(m, err, "%s", output)
	script, err := os.ReadFile(source + "/run.sh")
	require.NoError(m, err)
	runner := tarOf(m.T, map[string][]byte{"run.sh": script, "bin/Runner.Listener": []byte(m.read("listener"))})

	require.NoError(m, m.engine.Import(debiantest.Path(m, debiantest.Daemon), "pitcrew.invalid/daemon"))
	require.NoError(m, m.engine.Import(debiantest.Path(m, debiantest.Runner), "pitcrew.invalid/base", "USER runner", "ENV ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT=1"))
	id := m.engine.Docker("create", "pitcrew.invalid/base", "true")
	require.NoError(m, m.engine.API.CopyToContainer(m.Context(), id, "/home/runner", runner, container.CopyToContainerOptions{}))
	m.engine.Docker("commit", id, "pitcrew.invalid/runner")
	m.engine.Docker("rm", id)
	m.engine.Docker("tag", m.engine.FirewallImage(), docker.DefaultFirewallImage)
}

// onNetwork returns a command that can reach the site.
func (m mirrorHost) onNetwork(args ...string) *exec.Cmd {
	program, err := exec.LookPath("pitcrew")
	require.NoError(m, err)
	cmd := m.engine.NetworkCommand(program, args...)
	cmd.Dir = m.dir
	cmd.Env = m.env
	return cmd
}

func (m mirrorHost) startManager() {
	m.manager.Cmd = m.onNetwork("run")
	m.manager.Stdout = m.manager.log
	m.manager.Stderr = m.manager.log
	require.NoError(m, m.manager.Start())
	m.awaitStatus("PROFILE")
}

func (m mirrorHost) killManager() { kill(m.T, m.manager.Cmd) }

func (m mirrorHost) subtest(name string, test func(m mirrorHost)) {
	m.Run(name, func(t *testing.T) {
		inner := m
		inner.T = t
		test(inner)
	})
}

func (m mirrorHost) queue(spec githubtest.JobSpec) *githubtest.Job {
	spec.Endpoints.ResultsURL = siteURL + "/"
	job := m.github.Queue(spec)
	m.Cleanup(job.Cancel)
	return job
}

func (m mirrorHost) requireSuccess(job *githubtest.Job) {
	m.Helper()
	select {
	case <-job.Done():
	case <-time.After(slowPatience):
	}
	for _, step := range job.Steps() {
		m.Logf("%s: %s after %v\n%s", step.Name, step.Result, step.Duration, step.Log)
	}
	require.Equal(m, githubtest.Succeeded, job.State().Phase)
}

// runJob returns the job, and the bytes of caches and actions that GitHub sent meanwhile.
func (m mirrorHost) runJob(spec githubtest.JobSpec) (job *githubtest.Job, fromGitHub int64) {
	m.Helper()
	before := m.bytesFromGitHub()
	job = m.queue(spec)
	m.requireSuccess(job)
	return job, m.bytesFromGitHub() - before
}

func (m mirrorHost) bytesFromGitHub() int64 {
	traffic := m.github.Traffic()
	return traffic.BlobBytes + traffic.ArchiveBytes
}

// whilePaused waits for a request of a job to pause, and holds it during some work.
func (m mirrorHost) whilePaused(job *githubtest.Job, work func()) {
	m.Helper()
	select {
	case resume := <-m.site.paused:
		defer close(resume)
		work()
		return
	case <-job.Done():
	case <-time.After(slowPatience):
	}
	m.requireSuccess(job)
	require.FailNow(m, "the job never paused")
}

type mirrorCounts struct {
	Name            string
	Caches, Actions int64
	lifecycle.MirrorUse
	Mirror       lifecycle.MirrorUse
	Repositories []mirrorCounts
}

// awaitCounts checks the JSON of a command until it passes, as counts are written a while after they change.
func (m mirrorHost) awaitCounts(check func(t *assert.CollectT, counts mirrorCounts), args ...string) {
	m.Helper()
	require.EventuallyWithT(m, func(t *assert.CollectT) {
		output, err := m.command(append(args, "--json")...).Output()
		require.NoError(t, err)
		var counts mirrorCounts
		require.NoError(t, json.Unmarshal(output, &counts))
		check(t, counts)
	}, patience, 200*time.Millisecond)
}

func (m mirrorHost) workerFolders() []string {
	folders, err := filepath.Glob(filepath.Join(mirror.WorkersDir(mirror.Dir(filepath.Join(m.dir, "state"))), "*"))
	require.NoError(m, err)
	return folders
}

func jobOn(label, repository string, steps ...githubtest.Step) githubtest.JobSpec {
	return githubtest.JobSpec{Repository: repository, Labels: []string{label}, Steps: steps}
}

func transfer(command, key string) githubtest.Step {
	return githubtest.Step{Name: command + " " + key, Uses: transferAction, With: map[string]string{"command": command, "key": key, "size": strconv.Itoa(cacheSize)}}
}

func actionScript(name, script string) githubtest.Step {
	return githubtest.Step{Name: name, Uses: transferAction, With: map[string]string{"command": "shell", "script": script}}
}

// buildKitSteps first make inner networks. An engine gives those the ranges of its own first networks, one of which has the worker.
func buildKitSteps(image string) (setUp, export, reimport githubtest.Step) {
	// From version 0.21, buildx fills in the address and the token itself.
	const build = `cache=type=gha,version=2,url=$ACTIONS_RESULTS_URL,url_v2=$ACTIONS_RESULTS_URL,token=$ACTIONS_RUNTIME_TOKEN
		docker buildx build --builder builder --progress plain context `
	setUp = githubtest.Step{Name: "set up BuildKit", Run: `
		for name in 1 2 3; do docker network create "inner$name"; done
		if [ -n "$http_proxy" ]; then
			docker info --format '{{.NoProxy}}' | grep --fixed-strings "$(hostname -i)"
			set -- --driver-opt "env.http_proxy=$http_proxy" --driver-opt '"env.no_proxy=172.16.0.0/12,192.168.0.0/16"'
		fi
		docker buildx create "$@" --name builder --driver docker-container --driver-opt image=` + image + ` --bootstrap
		mkdir context
		head --bytes ` + strconv.Itoa(layerSize) + ` /dev/urandom >context/file
		printf 'FROM scratch\nCOPY file /\n' >context/Dockerfile`}
	export = actionScript("export", build+`--cache-to "$cache"`)
	reimport = actionScript("import", `docker buildx prune --builder builder --all --force
		`+build+`--cache-from "$cache" --output out
		cmp context/file out/file`)
	return setUp, export, reimport
}

// nearlyNothing is more than the mirror's checks take, which is a byte for each download.
const nearlyNothing = int64(100)

func TestJobsUseTheMirror(t *testing.T) {
	m := newMirrorHost(t)
	jobImage := m.site.publish(t, "job", debiantest.Container, oci.ImageConfig{Env: []string{"NODE_EXTRA_CA_CERTS=" + siteCAFile}})
	buildKit := m.site.publish(t, "buildkit", debiantest.BuildKit, oci.ImageConfig{
		Entrypoint: []string{"buildkitd"}, Volumes: map[string]struct{}{"/var/lib/buildkit": {}},
	})
	setUp, export, reimport := buildKitSteps(buildKit)

	// The subtests count on the copies that this job leaves.
	first, _ := m.runJob(jobOn("plain", "acme/app", transfer("save", "modules")))
	m.awaitCounts(func(t *assert.CollectT, c mirrorCounts) { assert.Equal(t, []int64{1, 1}, []int64{c.Caches, c.Actions}) }, "mirror")

	m.subtest("a second job needs nearly nothing from GitHub", func(m mirrorHost) {
		second, fromGitHub := m.runJob(jobOn("plain", "acme/app", transfer("restore", "modules"), githubtest.Step{Name: "write to the actions", Run: `
			sudo touch "$ACTIONS_RUNNER_ACTION_ARCHIVE_CACHE/new" 2>&1 | grep 'Read-only file system'`}))
		assert.Less(m, fromGitHub, nearlyNothing)

		firstUse := lifecycle.MirrorUse{ActionMisses: 1, UploadBytes: cacheSize}
		archiveSize := m.github.Traffic().ArchiveBytes / m.github.Traffic().ArchiveDownloads
		secondUse := lifecycle.MirrorUse{Hits: 1, ActionHits: 1, HitBytes: cacheSize + archiveSize}
		m.awaitCounts(func(t *assert.CollectT, c mirrorCounts) { assert.Equal(t, firstUse, c.Mirror) }, "job", first.State().Runner)
		m.awaitCounts(func(t *assert.CollectT, c mirrorCounts) { assert.Equal(t, secondUse, c.Mirror) }, "job", second.State().Runner)
		m.awaitCounts(func(t *assert.CollectT, c mirrorCounts) {
			assert.Equal(t, []mirrorCounts{{Name: "acme/app", Caches: 1, MirrorUse: firstUse.Plus(secondUse)}}, c.Repositories)
		}, "mirror")
	})

	m.subtest("a profile with the mirror off goes to GitHub", func(m mirrorHost) {
		_, fromGitHub := m.runJob(jobOn("direct", "acme/app", transfer("restore", "modules")))
		assert.Greater(m, fromGitHub, int64(cacheSize))
	})

	m.subtest("an action in a job's container", func(m mirrorHost) {
		spec := jobOn("confined", "acme/app", transfer("restore", "modules"))
		spec.Container = &githubtest.Container{Image: jobImage}
		_, fromGitHub := m.runJob(spec)
		assert.Less(m, fromGitHub, nearlyNothing)
	})

	for _, label := range []string{"open", "proxied"} {
		m.subtest("BuildKit in a worker that is "+label, func(m mirrorHost) {
			job, fromGitHub := m.runJob(jobOn(label, "acme/"+label, setUp, export, reimport))
			assert.Less(m, fromGitHub, nearlyNothing)
			m.awaitCounts(func(t *assert.CollectT, c mirrorCounts) {
				assert.Greater(t, c.Mirror.UploadBytes, int64(layerSize))
				assert.Greater(t, c.Mirror.HitBytes, int64(layerSize))
			}, "job", job.State().Runner)
			assert.Equal(m, label == "proxied", m.site.proxiedSaves.Load() > 0)
			assert.Zero(m, m.site.refused.Load(), "the proxy was asked for the relay")
		})
	}

	m.subtest("killing the manager fails no step", func(m mirrorHost) {
		pause := githubtest.Step{Name: "pause", Run: "curl --silent --show-error --fail " + pauseURL}
		pausedRestore := transfer("restore", "modules")
		pausedRestore.With["pause"] = pauseURL
		uploads := []githubtest.Step{transfer("save", "tools"), export, transfer("artifact", "report")}
		steps := []githubtest.Step{setUp, pausedRestore}
		for _, upload := range uploads {
			steps = append(steps, pause, upload)
		}
		steps = append(steps, pause, transfer("restore", "modules"), pause, transfer("restore", "tools"), pause, reimport)

		before := m.bytesFromGitHub()
		sinceLast := func() int64 {
			last := before
			before = m.bytesFromGitHub()
			return before - last
		}
		job := m.queue(jobOn("confined", "acme/app", steps...))
		m.whilePaused(job, m.killManager)
		for range uploads {
			m.whilePaused(job, func() {
				m.startManager()
				m.site.pauseUpload.Store(true)
			})
			m.whilePaused(job, m.killManager)
		}
		m.whilePaused(job, func() {
			rest := sinceLast()
			assert.True(m, nearlyNothing < rest && rest < cacheSize, "GitHub sent %d bytes, and not the rest of the restore", rest)
			m.startManager()
		})
		m.whilePaused(job, func() { assert.Less(m, sinceLast(), nearlyNothing, "the worker uses the new manager's mirror") })
		m.whilePaused(job, func() {
			assert.GreaterOrEqual(m, sinceLast(), int64(cacheSize), "the save that was cut short left no copy")
		})
		m.requireSuccess(job)
		assert.Contains(m, job.Steps()[len(steps)].Log, "extracting sha256:", "the import took its layer from the cache")
	})

	m.subtest("no worker's folder is left, also after doctor and teardown", func(m mirrorHost) {
		require.Eventually(m, func() bool { return len(m.workerFolders()) == 0 }, patience, 50*time.Millisecond)
		job := m.queue(jobOn("plain", "acme/app"))
		require.Eventually(m, func() bool { return job.State().Phase == githubtest.Running }, patience, 50*time.Millisecond)
		m.killManager()
		job.Finish()
		require.NotEmpty(m, m.workerFolders())

		onlyPlain, _, _ := strings.Cut(mirrorConfig, "  direct:") // doctor starts a worker of each profile
		m.write("doctor.yml", onlyPlain)
		output, err := m.onNetwork("doctor", "--config", "doctor.yml").CombinedOutput()
		require.NoError(m, err, "%s", output)
		output, err = m.onNetwork("teardown", "--yes").CombinedOutput()
		require.NoError(m, err, "%s", output)
		assert.Empty(m, m.workerFolders())
	})
}
