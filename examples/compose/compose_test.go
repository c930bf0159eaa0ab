package compose_test

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

const (
	patience = 2 * time.Minute
	pace     = 200 * time.Millisecond
)

// TestMain is also the runner in the workers' image.
func TestMain(m *testing.M) {
	if jit := os.Getenv("ACTIONS_RUNNER_INPUT_JITCONFIG"); jit != "" {
		os.Exit(githubtest.RunRunner(context.Background(), nil, jit, os.Stdout))
	}
	m.Run()
}

// A project is a copy of this folder, under a name of its own.
type project struct {
	*testing.T
	name, dir string
}

func newProject(t *testing.T) project {
	t.Helper()
	if _, err := exec.LookPath("docker-compose"); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI=true, and there is no docker-compose")
		t.Skip("skipped: there is no docker-compose")
	}
	// Two folders down, as `build: ../..` must exist.
	p := project{t, "pitcrew-test-" + strings.ToLower(rand.Text()), filepath.Join(t.TempDir(), "examples", "compose")}
	require.NoError(t, os.MkdirAll(filepath.Join(p.dir, "config"), 0o700))
	p.write("compose.yml", p.read("compose.yml"))
	p.write("override.yml", "services: {pitcrew: {image: "+p.image()+", container_name: "+p.name+", healthcheck: {interval: 2s}}}")
	return p
}

func (p project) image() string { return "pitcrew.invalid/manager:" + p.name }

func (p project) read(name string) string {
	text, err := os.ReadFile(name)
	require.NoError(p, err)
	return string(text)
}

// write makes a file that is private to a user other than the container's.
func (p project) write(name, text string) {
	name = filepath.Join(p.dir, name)
	require.NoError(p, os.WriteFile(name, []byte(text), 0o600))
	if os.Geteuid() == 0 {
		require.NoError(p, os.Chown(name, 1234, 1234))
	}
}

// run returns a command's output. It also works in a clean-up.
func (p project) run(program string, args ...string) string {
	p.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(context.WithoutCancel(p.Context()), program, args...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	require.NoError(p, err, "%s %s\n%s%s", program, args, out, &complaints)
	return strings.TrimSpace(string(out))
}

func (p project) compose(args ...string) string {
	p.Helper()
	return p.run("docker-compose", append([]string{
		"--project-name", p.name, "--file", filepath.Join(p.dir, "compose.yml"), "--file", filepath.Join(p.dir, "override.yml"),
	}, args...)...)
}

// buildImage builds the Dockerfile's target that needs no registry.
func (p project) buildImage(roots string) {
	dir := p.TempDir()
	p.run("env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "../../cmd/pitcrew")
	require.NoError(p, os.WriteFile(filepath.Join(dir, "ca-certificates.crt"), []byte(roots), 0o600))
	// Without the cache, no layer is shared with an image that stays.
	p.run("docker", "build", "--no-cache", "--force-rm", "--target", "prebuilt", "--file", "../../Dockerfile", "--tag", p.image(), dir)
	p.Cleanup(func() { p.run("docker", "rmi", p.image()) })
}

// configure writes the example's config, with the test's addresses, and with hooks, a CA and a variable from a file.
func (p project) configure(url, image, ca string) {
	type mapping = map[string]any
	var config mapping
	require.NoError(p, yaml.Unmarshal([]byte(p.read("config/pitcrew.yml")), &config))
	config["listen"] = "127.0.0.1:0"
	config["github"].(mapping)["url"] = url
	linux := config["profiles"].(mapping)["linux"].(mapping)
	linux["image"] = image
	linux["resources"] = mapping{"cpus": 1}
	linux["schedule"].([]any)[0].(mapping)["hot"] = 0
	linux["preinstall"] = `echo "preinstall had $GREETING" >notes`
	linux["prerun"] = `echo "prerun had $GREETING" >>notes`
	linux["env"] = mapping{"GREETING": mapping{"file": "greeting"}}
	linux["docker"] = mapping{"network": "host", "ca_file": "ca.pem"}
	text, err := yaml.Marshal(config)
	require.NoError(p, err)
	p.write("config/pitcrew.yml", string(text))
	p.write("config/greeting", "hello\n")
	p.write("config/ca.pem", ca)
}

// ask runs pitcrew in the manager's container, and reports a failure to t.
func (p project) ask(t require.TestingT, args ...string) string {
	out, err := exec.CommandContext(p.Context(), "docker", append([]string{"exec", p.name, "pitcrew"}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestAJobGetsItsHooksCAAndVariablesAndOutlivesTheManagersContainer(t *testing.T) {
	engine := standintest.Engine(t)
	if engine.DaemonHost() != "unix:///var/run/docker.sock" {
		t.Skip("skipped: the Compose file is for the engine at the default socket")
	}
	p := newProject(t)

	// The manager trusts this server by its image's roots, and the runner only by docker.ca_file.
	github := githubtest.New(githubtest.Options{})
	server := httptest.NewTLSServer(github)
	t.Cleanup(server.Close)
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	self, err := os.Executable()
	require.NoError(t, err)
	runner := standintest.Image(t, standin.Options{RunScript: "#!/bin/sh\ncat notes\nexec /bin/runner\n", Programs: map[string]string{"/bin/runner": self}})
	p.buildImage(ca)
	p.configure(server.URL+"/acme/app", runner, ca)
	p.write("github-token", github.Token()+"\n")

	workers := func() []container.Summary {
		found, err := engine.ContainerList(context.WithoutCancel(t.Context()), container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", "pitcrew.standin="+runner))})
		assert.NoError(t, err)
		return found
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.compose("logs", "--no-color"))
		}
		p.compose("down", "--volumes")
		for _, left := range workers() {
			p.run("docker", "rm", "--force", "--volumes", left.ID)
		}
	})
	eventually := func(check func(*assert.CollectT)) { t.Helper(); require.EventuallyWithT(t, check, patience, pace) }

	p.compose("up", "--detach", "--no-build")
	job := github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"self-hosted"}})
	eventually(func(t *assert.CollectT) { assert.Equal(t, githubtest.Running, job.State().Phase) })
	worker := job.State().Runner
	eventually(func(t *assert.CollectT) {
		assert.Contains(t, p.ask(t, "logs", worker), "preinstall had hello\nprerun had hello\n")
	})
	eventually(func(t *assert.CollectT) {
		state, err := engine.ContainerInspect(p.Context(), p.name)
		require.NoError(t, err)
		assert.Equal(t, container.Healthy, state.State.Health.Status)
	})
	assert.NotContains(t, p.run("docker", "inspect", p.name), github.Token())

	// The manager sees neither the engine's disk nor the worker's cgroup, and measures both.
	eventually(func(t *assert.CollectT) {
		assert.Regexp(t, `Free disk: \d`, p.ask(t, "status"))
		assert.Contains(t, p.ask(t, "job", worker, "--json"), `"samples"`)
	})

	adopted := func(t *assert.CollectT) {
		assert.Regexp(t, worker+` .* busy `, p.ask(t, "status", "--workers"))
	}
	p.compose("restart")
	eventually(adopted)
	log, err := exec.CommandContext(t.Context(), "docker", "logs", p.name).CombinedOutput()
	require.NoError(t, err)
	assert.Contains(t, string(log), "stopping: workers keep running", "it detached, and was not killed")
	p.compose("up", "--detach", "--no-build", "--force-recreate")
	eventually(adopted)

	job.Finish()
	eventually(func(t *assert.CollectT) {
		assert.Equal(t, githubtest.Succeeded, job.State().Phase)
		assert.Empty(t, workers())
	})

	p.compose("stop")
	p.compose("run", "--rm", "-T", "pitcrew", "teardown", "--yes")
	assert.Empty(t, github.ScaleSets())
}
