package workflow

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// CI runs the workflow itself, through .ci/bench. These tests show that its checks can fail.

func TestAJobPassesOnlyIfEveryStepRanAndSucceeded(t *testing.T) {
	spec := githubtest.JobSpec{Name: "build", Steps: []githubtest.Step{{Name: "test"}}}
	steps := func(name string, result githubtest.Phase) []githubtest.StepResult {
		return []githubtest.StepResult{{Name: "Set up job", Result: githubtest.Succeeded}, {Name: name, Result: result}}
	}
	require.NoError(t, verdict(spec, githubtest.Succeeded, steps("test", githubtest.Succeeded)))
	require.ErrorContains(t, verdict(spec, githubtest.Failed, steps("test", githubtest.Failed)), `"test" is failed`)
	require.ErrorContains(t, verdict(spec, githubtest.Succeeded, steps("test", githubtest.Skipped)), `"test" is skipped`)
	require.ErrorContains(t, verdict(spec, githubtest.Succeeded, steps("other", githubtest.Succeeded)), `"test" never ran`)
	require.ErrorContains(t, verdict(spec, githubtest.Lost, steps("test", githubtest.Succeeded)), "build is lost")
}

func TestOnlyAFailedStepShowsItsOutput(t *testing.T) {
	var out strings.Builder
	report{&out}.step("build", githubtest.StepResult{Name: "first", Result: githubtest.Succeeded, Duration: time.Second, Log: "fine\n"})
	report{&out}.step("build", githubtest.StepResult{Name: "second", Result: githubtest.Failed, Log: "gcc: not found\n"})
	assert.Regexp(t, `^build +first +1\.0 s +succeeded\nbuild +second +0\.0 s +failed\n\nIts output:\n +gcc: not found\n`, out.String())
}

// ownActions returns a function that runs one of our actions on this machine, against github. Each input is "NAME=VALUE".
func ownActions(t *testing.T, github *githubtest.Server) func(name string, inputs ...string) (string, error) {
	t.Helper()
	for _, program := range []string{"node", "zstd"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("skipped: there is no " + program)
		}
	}
	web := httptest.NewServer(github)
	t.Cleanup(web.Close)
	temp := t.TempDir()
	return func(name string, inputs ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "node", ownAction(name).Main)
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + filepath.Join(temp, "output"),
			"ACTIONS_RESULTS_URL=" + web.URL, "ACTIONS_RUNTIME_TOKEN=" + github.RuntimeToken(githubtest.RuntimeGrant{Repository: repositoryName}),
		}
		for _, input := range inputs {
			cmd.Env = append(cmd.Env, "INPUT_"+input)
		}
		return output(cmd)
	}
}

func TestAMissFailsOurCacheActionOnlyOnRequest(t *testing.T) {
	act := ownActions(t, githubtest.New(githubtest.Options{}))
	dir := t.TempDir()
	printed, err := act("cache-restore", "PATH="+dir, "KEY=go-1")
	require.NoError(t, err)
	assert.Contains(t, printed, "Cache not found")
	_, err = act("cache-restore", "PATH="+dir, "KEY=go-1", "FAIL-ON-CACHE-MISS=true")
	require.Error(t, err)

	file := filepath.Join(dir, "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, err = act("cache-save", "PATH="+dir, "KEY=go-1")
	require.NoError(t, err)
	require.NoError(t, os.Remove(file))
	_, err = act("cache-restore", "PATH="+dir, "KEY=go-2", "RESTORE-KEYS=go-", "FAIL-ON-CACHE-MISS=true")
	require.NoError(t, err)
	assert.FileExists(t, file)
}

func TestWrongUploadsFailTheWorkflow(t *testing.T) {
	github := githubtest.New(githubtest.Options{})
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, []byte("abd"), 0o600))
	_, err := ownActions(t, github)("upload-artifact", "NAME="+payloadFile, "PATH="+file)
	require.NoError(t, err)

	err = checkUploads(github, goCacheKey, []byte("abc"))
	require.ErrorContains(t, err, "no zstd archive")
	require.ErrorContains(t, err, payloadFile+" has 3 bytes")
	require.ErrorContains(t, err, "answer.txt")
}

func TestAPrivilegedContainerFailsTheWorkflow(t *testing.T) {
	engine := enginetest.NewCurrent(t, enginetest.Options{})
	config := &container.Config{Image: engine.Image(standin.Options{ShellOnly: true}), Cmd: []string{"/bin/sh"}}
	endWatch := watchPrivilege(t.Context(), engine.API)
	for name, privileged := range map[string]bool{"plain": false, "mighty": true} {
		_, err := engine.API.ContainerCreate(t.Context(), config, &container.HostConfig{Privileged: privileged}, nil, nil, name)
		require.NoError(t, err)
	}

	_, err := endWatch()
	require.EqualError(t, err, "container mighty was privileged")
}
