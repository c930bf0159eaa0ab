//go:build live

package scenario

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	rest "github.com/google/go-github/v66/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

const rehearsalRunner = "/bin/stand-in-runner"

// In a rehearsal's container, the test binary is the runner.
func init() {
	if os.Args[0] == rehearsalRunner {
		fakerunner.Listen(context.Background(), os.Getenv("ACTIONS_RUNNER_INPUT_JITCONFIG"), fakerunner.Options{Out: os.Stdout, Dir: "/home/runner"})
		os.Exit(0) // as run.sh does
	}
}

// cacheSteps stand in for those of the live workflow.
func cacheSteps() (steps []githubtest.Step) {
	action := &githubtest.Action{Name: "acme/transfer@v1", Files: os.DirFS("../../../cmd/pitcrew/testdata/transfer"), Main: "index.js"}
	for _, command := range []string{"save", "restore"} {
		steps = append(steps, githubtest.Step{Uses: action, With: map[string]string{"command": command, "key": "live", "size": "1048576"}})
	}
	return steps
}

// TestRehearsal runs the body of TestLive against a simulated GitHub on
// loopback, with a stand-in runner on the real engine.
func TestRehearsal(t *testing.T) {
	engine := standintest.Engine(t)
	self, err := os.Executable()
	require.NoError(t, err)
	node, err := exec.LookPath("node")
	require.NoError(t, err)
	image := standintest.Image(t, standin.Options{
		RunScript: "#!/bin/sh\nexec " + rehearsalRunner + "\n",
		Programs:  map[string]string{rehearsalRunner: self, "/home/runner/externals/node24/bin/node": node},
	})

	for name, c := range map[string]struct {
		job        githubtest.JobSpec
		fault      githubtest.RunnerFault
		noWorkflow bool
		ctrlC      bool
		wantErr    string
		wantPhase  githubtest.Phase
	}{
		"the job succeeds":        {job: githubtest.JobSpec{Steps: cacheSteps()}, wantPhase: githubtest.Succeeded},
		"the mirror is not used":  {job: githubtest.JobSpec{Duration: time.Millisecond}, wantErr: "did not go through the mirror", wantPhase: githubtest.Succeeded},
		"the job fails":           {job: githubtest.JobSpec{Duration: time.Millisecond, Result: githubtest.Failed}, wantErr: "the run ended in failure", wantPhase: githubtest.Failed},
		"Ctrl-C during the job":   {ctrlC: true, wantErr: "context canceled", wantPhase: githubtest.Canceled},
		"the runner cannot start": {fault: githubtest.Crash, wantErr: "the pool is failing", wantPhase: githubtest.Canceled},
		"the workflow is missing": {noWorkflow: true, wantErr: "which must be on trunk"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, ctrlC := context.WithCancel(t.Context())
			defer ctrlC()
			gh := &workflows{Server: githubtest.New(githubtest.Options{}), spec: c.job, missing: c.noWorkflow, whileRunning: func() {}}
			gh.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return c.fault })
			if c.ctrlC {
				gh.whileRunning = ctrlC
			}
			server := httptest.NewServer(gh.handler())
			t.Cleanup(server.Close)
			gh.spec.Endpoints.ResultsURL = server.URL + "/"

			// Only the host's network reaches the simulator on loopback.
			trial := newLiveTrial(t, server.URL+"/acme/app", gh.Token(), docker.Options{Host: engine.DaemonHost(), Network: "host"}, image)
			if err := trial.run(ctx); c.wantErr == "" {
				require.NoError(t, err)
				t.Log(strings.Join(trial.found, "\n"))
				assert.Regexp(t, `saved cache: hit.*\n.* of [1-9]\d* acknowledgements.*\n.*false: works\n.*statistics: works`, strings.Join(trial.found, "\n"))
				assert.True(t, strings.HasPrefix(gh.run.Load().State().Runner, trial.label), "how tearDown knows its runners")
			} else {
				require.ErrorContains(t, err, c.wantErr)
			}

			if !c.noWorkflow {
				assert.Equal(t, c.wantPhase, gh.run.Load().State().Phase)
			}
			assert.Empty(t, gh.ScaleSets())
			assert.Empty(t, gh.Runners())
			left, err := engine.ContainerList(t.Context(), container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("ancestor", image))})
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}

// workflows adds the live workflow to a simulator: a dispatch queues one job.
type workflows struct {
	*githubtest.Server
	spec         githubtest.JobSpec
	missing      bool
	whileRunning func()
	run          atomic.Pointer[dispatchedRun]
}

type dispatchedRun struct {
	*githubtest.Job
	title string
}

func (s *workflows) handler() http.Handler {
	const repository = "/api/v3/repos/acme/app"
	mux := http.NewServeMux()
	mux.Handle("/", s.Server)
	mux.HandleFunc("GET "+repository, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(rest.Repository{Private: new(true), Visibility: new("private"), DefaultBranch: new("trunk")})
	})
	mux.HandleFunc("POST "+repository+"/actions/workflows/"+liveWorkflow+"/dispatches", s.dispatch)
	mux.HandleFunc("GET "+repository+"/actions/workflows/"+liveWorkflow+"/runs", s.list)
	mux.HandleFunc("POST "+repository+"/actions/runs/2/cancel", func(w http.ResponseWriter, _ *http.Request) {
		s.run.Load().Cancel()
		w.WriteHeader(http.StatusAccepted)
	})
	return mux
}

func (s *workflows) dispatch(w http.ResponseWriter, r *http.Request) {
	var event struct {
		Ref    string
		Inputs struct{ Label string }
	}
	if err := json.NewDecoder(r.Body).Decode(&event); err != nil || event.Ref != "trunk" || s.missing {
		http.NotFound(w, r)
		return
	}
	spec := s.spec
	spec.Repository, spec.Labels = "acme/app", []string{event.Inputs.Label}
	s.run.Store(&dispatchedRun{s.Queue(spec), event.Inputs.Label})
	w.WriteHeader(http.StatusNoContent)
}

func (s *workflows) list(w http.ResponseWriter, _ *http.Request) {
	run := s.run.Load()
	phase := run.State().Phase
	if phase == githubtest.Running {
		s.whileRunning()
	}
	ours := &rest.WorkflowRun{ID: new(int64(2)), DisplayTitle: &run.title, Status: new("in_progress")}
	conclusions := map[githubtest.Phase]string{
		githubtest.Succeeded: "success", githubtest.Failed: "failure", githubtest.Lost: "failure", githubtest.Canceled: "cancelled",
	}
	if conclusion, ended := conclusions[phase]; ended {
		ours.Status, ours.Conclusion = new("completed"), &conclusion
	}
	other := &rest.WorkflowRun{ID: new(int64(1)), DisplayTitle: new("another's"), Status: new("completed"), Conclusion: new("success")}
	_ = json.NewEncoder(w).Encode(rest.WorkflowRuns{WorkflowRuns: []*rest.WorkflowRun{other, ours}})
}
