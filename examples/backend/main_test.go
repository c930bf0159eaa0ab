package main

import (
	"context"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/profile"
)

// TestMain is the stand-in runner when a worker starts it.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "runner" {
		os.Exit(githubtest.RunRunner(context.Background(), nil, os.Getenv("ACTIONS_RUNNER_INPUT_JITCONFIG"), os.Stdout))
	}
	m.Run()
}

var everything = []string{"everything"}

func image(t *testing.T, runScript string) string {
	t.Helper()
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "run.sh"), []byte(runScript), 0o700))
	return folder
}

func TestItKeepsTheBackendContract(t *testing.T) {
	dir := t.TempDir()
	backendtest.Run(t, backendtest.Subject{
		Open:  func(*testing.T) backend.Backend { return &processes{dir: dir} },
		Image: image(t, backendtest.RunnerScript()),
		Allow: everything,
	})
}

func TestItServesAJobAndLeavesNoWorker(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	self, err := os.Executable()
	require.NoError(t, err)
	folder := image(t, "#!/bin/sh\nexec ./stand-in runner\n")
	require.NoError(t, os.Symlink(self, filepath.Join(folder, "stand-in")))
	github := githubtest.New(githubtest.Options{})
	server := httptest.NewServer(github)
	defer server.Close()

	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	job := github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"bare-metal"}, Duration: time.Millisecond})
	go func() {
		<-job.Done()
		stop()
	}()
	require.NoError(t, serve(ctx, server.URL+"/acme/app", folder, github.Token()))

	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	left, err := os.ReadDir(filepath.Join(home, ".local", "state", "pitcrew-processes", "workers"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

// launch starts a worker whose runner plays a script.
func launch(t *testing.T, script string) (*processes, string) {
	t.Helper()
	p := &processes{dir: t.TempDir()}
	req := backend.Request{Name: "w", Owner: "test", Spec: profile.Spec{}.WithDefaults(), Image: image(t, backendtest.RunnerScript())}
	t.Cleanup(func() { assert.NoError(t, p.Destroy(context.WithoutCancel(t.Context()), req.Name)) })
	require.NoError(t, p.Prepare(t.Context(), req))
	require.NoError(t, p.Launch(t.Context(), req, profile.NewSecret(script)))
	return p, req.Name
}

func TestAWorkerDoesNotInheritTheToken(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "made-up")
	p, name := launch(t, `exit "${#GITHUB_TOKEN}"`)
	exit, err := p.Wait(t.Context(), name)
	require.NoError(t, err)
	assert.Zero(t, exit.Code)
}

func TestAJobsChildrenEndWithItsWorker(t *testing.T) {
	for _, end := range []string{"exit", "wait"} {
		t.Run(end, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "pipe")
			require.NoError(t, syscall.Mkfifo(path, 0o600))
			p, name := launch(t, "exec 5>'"+path+"'; sleep 3600 & "+end)
			pipe, err := os.Open(path)
			require.NoError(t, err)
			defer pipe.Close()
			if end == "wait" {
				require.NoError(t, p.Destroy(t.Context(), name))
			}
			_, err = io.ReadAll(pipe) // until the child no longer holds the other end
			require.NoError(t, err)
		})
	}
}

func TestAFolderWithNoRunnerIsRefused(t *testing.T) {
	_, err := new(processes).Resolve(t.Context(), backend.ResolveRequest{Spec: profile.Spec{Image: t.TempDir(), Allow: everything}})
	require.ErrorContains(t, err, "the folder of an unpacked runner")
}

func TestAProfileThatExpectsConfinementIsRefused(t *testing.T) {
	for _, allow := range [][]string{nil, {"private"}} {
		spec := profile.Spec{Image: image(t, backendtest.RunnerScript()), Allow: allow}
		_, err := new(processes).Resolve(t.Context(), backend.ResolveRequest{Spec: spec})
		require.ErrorIs(t, err, backend.ErrCannotConfine)
		assert.ErrorContains(t, err, "allow: everything")
	}
}
