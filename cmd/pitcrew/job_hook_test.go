package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/cli/doctor"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// useReleasesExample writes the example's config for this host's GitHub, with more keys for its last profile.
func (h *host) useReleasesExample(keys string) {
	example, err := os.ReadFile("../../examples/configs/releases.yml")
	require.NoError(h, err)
	local := strings.NewReplacer("https://github.com/acme", strings.TrimSuffix(h.url, "/app"), "  linux:\n    max: 6\n", "")
	h.write("pitcrew.yml", local.Replace(string(example))+keys+"listen: off\nmin_free_disk: off\n")
	h.env = append(h.env, "SIGNING_KEY=made-up")
}

// runToItsEnd runs a job whose one step has if: always(), and returns it with its report, once its worker has gone.
func (h host) runToItsEnd(spec githubtest.JobSpec) (job *githubtest.Job, report string) {
	h.Helper()
	spec.Steps = []githubtest.Step{{Name: "sign", Run: `echo "signed with $SIGNING_KEY"`, Always: true}}
	job = h.github.Queue(spec)
	require.EventuallyWithT(h, func(t *assert.CollectT) {
		require.NotEmpty(t, job.State().Runner)
		out, _ := h.command("job", job.State().Runner).CombinedOutput()
		report = string(out)
		assert.Regexp(t, `Worker \S+: ended`, report)
	}, patience, 100*time.Millisecond)
	return job, report
}

func logOf(job *githubtest.Job) (log string) {
	for _, step := range job.Steps() {
		log += step.Name + "\n" + step.Log
	}
	return log
}

func TestTheReleasesExampleRunsOnlyTheMainBranchOfOneRepository(t *testing.T) {
	image := runnerImage(t)
	h := newHost(t, standintest.Engine(t).DaemonHost())
	// The group is open, so that the hook alone decides.
	h.github.AddRunnerGroup(githubtest.RunnerGroup{Scope: "acme", Name: "releases"})
	h.useReleasesExample(fmt.Sprintf("    image: %q\n    docker: {network: host}\n", image))
	stop, _ := h.logged("run")
	defer stop()
	h.awaitStatus("ready")

	const ours = "acme/app"
	forged := map[string]string{"GITHUB_REF": "refs/heads/main", "PATH": "/absent", "BASH_ENV": "/absent", "ACTIONS_RUNNER_HOOK_JOB_STARTED": ""}
	refused := map[string]githubtest.JobSpec{
		"acme/app-fork is not acme/app":               {Repository: "acme/app-fork"},
		"refs/heads/topic is not the main branch":     {Repository: ours, Ref: "refs/heads/topic", Env: forged},
		"refs/tags/main is not the main branch":       {Repository: ours, Ref: "refs/tags/main"},
		"refs/pull/7/merge is not the main branch":    {Repository: ours, Ref: "refs/pull/7/merge", Event: "pull_request"},
		"the event pull_request_target may not start": {Repository: ours, Event: "pull_request_target"},
		"the event workflow_run may not start":        {Repository: ours, Event: "workflow_run", Container: &githubtest.Container{Image: "any"}},
	}
	for reason, spec := range refused {
		spec.Labels = []string{"release"}
		job, report := h.runToItsEnd(spec)
		assert.Equal(t, githubtest.Failed, job.State().Phase, reason)
		assert.Len(t, job.Steps(), 1, "only Set up job: %s", logOf(job))
		assert.Regexp(t, `cause +refused`, report)
		assert.Contains(t, report, "no step ran, because the job_started hook exited with status 1: "+reason)
	}
	assert.Contains(t, h.exits(0, "jobs"), "failed (refused)")
	assert.Contains(t, h.exits(0, "status"), "6 with a job that job_started refused")

	var status lifecycle.Status
	require.NoError(t, json.Unmarshal([]byte(h.exits(0, "status", "--json")), &status))
	assert.Equal(t, lifecycle.Ready, status.Pools[0].Condition)
	assert.Nil(t, status.Pools[0].LastFailure)

	job, report := h.runToItsEnd(githubtest.JobSpec{Repository: ours, Labels: []string{"release"}})
	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	assert.Contains(t, logOf(job), "signed with made-up")
	assert.NotContains(t, report, "refused")
}

// serveWithKeys writes a config with one profile, ios, that has more keys.
func (m mac) serveWithKeys(keys string) {
	m.writeConfig("github: {url: %q}\nmin_free_disk: off\nlisten: off\nprofiles: {ios: {backend: tart, image: %q, tart: {path: %q, home: %q}, %s}}",
		m.url, macImage, m.tart.Path, m.tart.Home, keys)
}

func TestAJobHookThatHangsOnAMacEndsItsJob(t *testing.T) {
	m := newMac(t)
	m.serveWithKeys(`job_started: 'echo "asking about $GITHUB_REF$FROM_WORKFLOW"; sleep 3600', job_started_timeout: 2s`)
	stop, _ := m.logged("run")
	defer stop()
	m.awaitStatus("ready")

	job, report := m.runToItsEnd(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}, Env: map[string]string{"FROM_WORKFLOW": "!"}})
	t.Log(report)
	assert.Equal(t, githubtest.Failed, job.State().Phase)
	assert.NotContains(t, logOf(job), "signed")
	assert.Regexp(t, `cause +refused`, report)
	assert.Contains(t, report, "ran for longer than job_started_timeout (2s): asking about refs/heads/main\n")
}

func TestAJobHookOnAMacSeesTheProfilesEnvEvenIfThatMovesHome(t *testing.T) {
	m := newMac(t)
	home := t.TempDir()
	m.serveWithKeys(fmt.Sprintf(`env: {HOME: %q}, job_started: 'echo "home is $HOME"'`, home))
	stop, _ := m.logged("run")
	defer stop()
	m.awaitStatus("ready")

	job, _ := m.runToItsEnd(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}})
	assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	assert.Contains(t, logOf(job), "home is "+home)
}

func TestHistorySaysWhyAJobWasRefusedWhileNoManagerRan(t *testing.T) {
	m := newMac(t)
	gate := filepath.Join(t.TempDir(), "gate")
	require.NoError(t, syscall.Mkfifo(gate, 0o600))
	m.serveWithKeys(fmt.Sprintf(`env: {GATE: %q}, job_started: 'cat "$GATE"; exit 1'`, gate))
	manager, _ := m.start()
	m.awaitStatus("ready")
	job := m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}, Steps: []githubtest.Step{{Run: "true"}}})
	m.awaitPhase(githubtest.Running, 1, job)
	kill(t, manager)
	require.NoError(t, os.WriteFile(gate, []byte("wrong branch\n"), 0o600))
	m.awaitPhase(githubtest.Failed, 1, job)

	stop, _ := m.logged("run")
	defer stop()
	m.awaitPrinted("no step ran, because the job_started hook exited with status 1: wrong branch", "job", job.State().Runner)
}

func TestAProfileCannotHaveTwoJobHooks(t *testing.T) {
	h := newHost(t, "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	h.configure("runner", "", "job_started: ./check.sh, env: {ACTIONS_RUNNER_HOOK_JOB_STARTED: /own.sh}")
	out, err := h.command("validate").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "profiles.small.env.ACTIONS_RUNNER_HOOK_JOB_STARTED would replace job_started")
}

func TestDoctorWantsANarrowGroupForSecrets(t *testing.T) {
	for name, c := range map[string]struct {
		group   githubtest.RunnerGroup
		verdict doctor.Verdict
		want    string
	}{
		"open to all":    {githubtest.RunnerGroup{}, doctor.Warning, "takes jobs from all repositories, and the profile release may hold secrets -> .*runner_group"},
		"one repository": {githubtest.RunnerGroup{Selected: []string{"acme/app"}}, doctor.OK, "takes jobs only from acme/app"},
		"one workflow":   {githubtest.RunnerGroup{Workflows: []string{"acme/app/release.yml@main"}}, doctor.OK, "takes only the jobs of acme/app/release.yml"},
	} {
		t.Run(name, func(t *testing.T) {
			h := withoutEngine(t)
			c.group.Scope = "acme"
			c.group.Name = "releases"
			h.github.AddRunnerGroup(c.group)
			h.useReleasesExample("")
			found := h.doctor().says(doctor.GroupPolicy, c.verdict, c.want)
			if c.verdict == doctor.OK {
				assert.NotContains(t, found.with(doctor.Warning), doctor.GroupPolicy)
			}
		})
	}
}
