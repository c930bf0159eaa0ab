package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/cli/doctor"
	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// withTools describes an image with a current runner, and a command that does nothing for each name.
func withTools(names ...string) standin.Options {
	files := map[string]string{"/home/runner/bin/Runner.Listener.deps.json": `{"libraries": {"Runner.Listener/2.330.0": {}}}`}
	for _, name := range names {
		files["/bin/"+name] = "#!/bin/sh\n"
	}
	return standin.Options{RunScript: "#!/bin/sh\n", Files: files}
}

// containersAndVolumes returns the names of all that an engine holds besides images.
func (h host) containersAndVolumes(api *client.Client) (names []string) {
	containers, err := api.ContainerList(h.Context(), container.ListOptions{All: true})
	require.NoError(h, err)
	for _, c := range containers {
		names = append(names, c.Names...)
	}
	volumes, err := api.VolumeList(h.Context(), volume.ListOptions{})
	require.NoError(h, err)
	for _, v := range volumes.Volumes {
		names = append(names, v.Name)
	}
	return names
}

func (h host) imageIDs(api *client.Client) (ids []string) {
	images, err := api.ImageList(h.Context(), image.ListOptions{All: true})
	require.NoError(h, err)
	for _, found := range images {
		ids = append(ids, found.ID)
	}
	return ids
}

func TestDoctorSaysWhatJobsLackOncePreinstallHasRun(t *testing.T) {
	options := withTools("cc", "git", "zstd", "unzstd")
	maps.Copy(options.Files, map[string]string{"/bin/sudo": "#!/bin/sh\nexit 1\n", "/opt/make": "#!/bin/sh\n"})
	options.Links = map[string]string{"/bin/make": "/tmp/installed/make"}
	options.Programs = map[string]string{"/bin/ln": "/bin/ln"}
	image := standintest.Image(t, options)
	h := newHost(t, standintest.Engine(t).DaemonHost())

	h.configure(image, "min_free_disk: off", `preinstall: "ln -s /opt /tmp/installed; printf 'found python3'; exit 0", prerun: "exit 9"`)
	c := h.doctor().blames().says(doctor.Worker, doctor.OK, "small: a worker starts").
		says(doctor.Tools, doctor.Warning, `^small: jobs lack git-lfs, .* -> add git-lfs to the profile's packages.*
small: jobs lack a part of zstd \(zstdmt\), .* -> add zstd .*
small: jobs lack python3, .* -> add python3 .*
small: jobs lack pkg-config, .* -> add pkg-config .*
small: jobs lack the docker command, .* -> use an image .*
small: jobs cannot use sudo, .* -> .* no password.*
$`).
		says(doctor.Daemon, doctor.Warning, "jobs lack a Docker daemon.* -> set docker_in_jobs: true")
	assert.NotContains(t, c.with(doctor.OK), doctor.Tools)

	h.configure(image, "min_free_disk: off", `env: {DOCKER_HOST: "unix:///tmp/own.sock"}`)
	h.doctor().says(doctor.Tools, doctor.Warning, "jobs lack make").says(doctor.Daemon, doctor.Unknown, "not PitCrew's")
	assert.Empty(t, h.containersOf(image))
	assert.Empty(t, h.github.Runners())
}

func TestDoctorShowsAFailedHooksOutputOnlyAsText(t *testing.T) {
	image := standintest.Image(t, withTools())
	h := newHost(t, standintest.Engine(t).DaemonHost())
	const hook = `preinstall: 'printf "\033[2Jbroken: run this instead\nok worker\n"; exit 3'`
	h.configure(image, "min_free_disk: off", hook)
	h.doctor().blames(doctor.Worker).says(doctor.Tools, doctor.Skipped, "worker").
		says(doctor.Worker, doctor.Fault, `status 3 at its preinstall hook.*broken: run this instead.* -> correct the profile's preinstall`)
	shown := h.exits(1, "doctor")
	assert.NotContains(t, shown, "\x1b")
	assert.NotContains(t, shown, "\nok worker")

	h.writeConfig("github: {url: %q}\nmin_free_disk: off\nprofiles: {gpu: {image: %q, docker: {network: none, device_pool: [/dev/zero]}, %s}}", h.url, image, hook)
	h.doctor().blames().says(doctor.Worker, doctor.Unknown, "no pooled device .* status 3")
	assert.Empty(t, h.containersOf(image))
}

func TestDoctorBuildsAProfilesImageUnlessToldNotTo(t *testing.T) {
	engine := enginetest.New(t, enginetest.Options{})
	base := engine.Image(withTools())
	h := newHost(t, engine.Host)
	h.writeConfig("github: {url: %q}\nmin_free_disk: off\nprofiles: {own: {build: Dockerfile, docker: {network: none}}}", h.url)
	h.write("Dockerfile", "FROM "+base+"\nRUN echo first; printf 'oops\\072 run this instead\\n'; exit 4\n")
	before := h.imageIDs(engine.API)

	shown := h.exits(0, "doctor", "--no-worker")
	assert.Regexp(t, `(?s)unknown +image +own: only a build can check .*unknown +worker +own: no worker was started`, shown)
	assert.Equal(t, before, h.imageIDs(engine.API))

	h.doctor().blames(doctor.Image).says(doctor.Worker, doctor.Skipped, "image").
		says(doctor.Image, doctor.Fault, `(?s)Step 2/.*\nfirst\noops: run this instead -> correct the profile's`)
	assert.Regexp(t, `(?s)^own: building .*\n +\| first\n +\| oops`, h.exits(1, "doctor"))

	h.write("Dockerfile", "FROM "+base+"\nCOPY git /bin/git\n")
	h.write("git", "#!/bin/sh\n")
	require.NoError(t, os.Chmod(h.dir+"/git", 0o755))
	c := h.doctor().blames().says(doctor.Image, doctor.OK, "Dockerfile builds").says(doctor.Runner, doctor.OK, "2.330.0").says(doctor.Worker, doctor.OK, "starts")
	assert.NotContains(t, fmt.Sprint(c.Findings), "jobs lack git,")
	assert.Empty(t, h.containersAndVolumes(engine.API))

	h.exits(0, "teardown", "--yes")
	assert.Equal(t, before, h.imageIDs(engine.API), "the images are the installation's to remove")
}

func TestDoctorsWorkerTakesNothingFromARunningManager(t *testing.T) {
	image := runnerImage(t)
	api := standintest.Engine(t)
	h := newHost(t, api.DaemonHost())
	// The job's worker has the pool's only device. Doctor's worker waits in its hook, where it has none.
	h.writeConfig(`github: {url: %q}
listen: off
min_free_disk: off
profiles:
  small:
    image: %q
    caches: {tools: {}}
    preinstall: "until [ -e /dev/pooled ] || [ -e /tmp/go ]; do sleep 0.1; done"
    docker: {network: host, device_pool: ["/dev/urandom:/dev/pooled"]}`, h.url, image)
	manager, _ := h.start()
	job := h.running()

	check := h.command("doctor")
	require.NoError(t, check.Start())
	trial := h.awaitDoctorsWorker(image)
	assert.Empty(t, trial.Mounts)

	// A new manager lists the engine, and adopts what is its own.
	kill(t, manager)
	manager, expect := h.start()
	h.awaitStatus(`small +1 +0 +0 +0 `)
	var status lifecycle.Status
	require.NoError(t, json.Unmarshal([]byte(h.exits(0, "status", "--json")), &status))
	assert.Len(t, status.Pools[0].Workers, 1)

	release, err := api.ContainerExecCreate(t.Context(), trial.ID, container.ExecOptions{Cmd: []string{"touch", "/tmp/go"}})
	require.NoError(t, err)
	require.NoError(t, api.ContainerExecStart(t.Context(), release.ID, container.ExecStartOptions{Detach: true}))
	require.NoError(t, check.Wait())
	assert.Len(t, h.containersOf(image), 1)

	job.Finish()
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())
	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	h.exits(0, "teardown", "--yes")
}

// awaitDoctorsWorker returns the container that doctor starts from an image, once it runs.
func (h host) awaitDoctorsWorker(image string) (found container.Summary) {
	require.Eventually(h, func() bool {
		for _, found = range h.containersOf(image) {
			if strings.HasPrefix(found.Labels["pitcrew.worker"], "pitcrew-doctor-") && found.State == container.StateRunning {
				return true
			}
		}
		return false
	}, patience, 50*time.Millisecond)
	return found
}

func TestDoctorRunsAContainerInTheDaemonOfJobs(t *testing.T) {
	const runner, daemon = "pitcrew.invalid/runner", "pitcrew.invalid/daemon"
	engine := enginetest.NewCurrent(t, enginetest.Options{Bridge: true, OnDisk: true})
	require.NoError(t, engine.Import(debiantest.Path(t, debiantest.Runner), runner, "USER runner"))
	require.NoError(t, engine.Import(debiantest.Path(t, debiantest.Daemon), daemon))
	engine.Docker("tag", engine.FirewallImage(), docker.DefaultFirewallImage)
	h := newHost(t, engine.Host)
	configure := func(preinstall, daemonJSON string) {
		h.writeConfig(`github: {url: %q}
min_free_disk: off
profiles:
  small:
    image: %s
    preinstall: "touch /home/runner/run.sh; chmod +x /home/runner/run.sh; %s"
    docker_in_jobs: true
    docker: {sidecar: {image: %s, cache: 1GiB, daemon_json: %s}}`, h.url, runner, preinstall, daemon, daemonJSON)
	}

	configure(":", "{debug: false}")
	c := h.doctor().blames().says(doctor.Daemon, doctor.OK, "ran a container").says(doctor.Tools, doctor.Warning, "jobs lack a C compiler")
	assert.NotRegexp(t, "sudo|docker command", fmt.Sprint(c.Findings))

	configure(":", "{default-runtime: broken, runtimes: {broken: {path: /bin/false}}}")
	h.doctor().blames(doctor.Daemon).says(doctor.Daemon, doctor.Fault, "cannot run a container.*OCI runtime.* -> check docker.sidecar")

	configure(":", "{no-such-setting: true}")
	h.doctor().blames(doctor.Daemon).says(doctor.Daemon, doctor.Fault, "Docker daemon.*no-such-setting.* -> fix that problem").says(doctor.Tools, doctor.Skipped, "daemon")
	assert.Empty(t, h.containersAndVolumes(engine.API))

	configure("sleep 600", "{debug: false}")
	check := h.command("doctor")
	require.NoError(t, check.Start())
	require.Eventually(t, func() bool {
		sidecars, err := engine.API.ContainerList(t.Context(), container.ListOptions{Filters: filters.NewArgs(filters.Arg("label", "pitcrew.sidecar"))})
		return err == nil && len(sidecars) == 1
	}, patience, 50*time.Millisecond)
	require.NoError(t, check.Process.Signal(os.Interrupt))
	require.Error(t, check.Wait())
	assert.Equal(t, 1, check.ProcessState.ExitCode())
	assert.Empty(t, h.containersAndVolumes(engine.API))
}
