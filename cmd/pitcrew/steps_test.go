package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
)

func TestALinkToARedRunLeadsToItsFailedStep(t *testing.T) {
	m := newMac(t)
	webhook, alerted := sink(t)
	collector, forwarded := sink(t)
	m.env = append(m.env, "HOOK="+webhook, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector)
	m.write("pitcrew.yml", fmt.Sprintf(`
github: {url: %q}
min_free_disk: off
listen: 127.0.0.1:0
alerts: {url_env: HOOK, on: job_failed}
profiles:
  ios: {backend: tart, image: %q, tart: {path: %q, home: %q}, env: {ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT: "1"}}
`, m.url, macImage, m.tart.Path, m.tart.Home))
	stop, _ := m.logged("run")
	m.awaitStatus("ready")

	spec := githubtest.JobSpec{
		Repository: "acme/app", Labels: []string{"ios"}, RunID: 41, Workflow: "checks.yml", Ref: "refs/pull/7/merge", HeadRef: "refs/heads/fix/login",
		Name: "lint", CheckRunID: 901, Steps: []githubtest.Step{{Name: "Vet", Run: "true"}},
	}
	lint := m.github.Queue(spec)
	spec.Name, spec.CheckRunID = "test", 902
	spec.Steps = []githubtest.Step{{Run: "true"}, {Name: "Unit\x1b[31m tests", Run: "false"}, {Name: "Deploy", Run: "true"}, {Name: "Report", Run: "true", Always: true}}
	test := m.github.Queue(spec)
	m.awaitPhase(githubtest.Succeeded, 1, lint)
	m.awaitPhase(githubtest.Failed, 1, test)
	require.Eventually(t, func() bool { // both workers have ended, and GitHub has told of both jobs' ends
		return strings.Count(m.exits(0, "jobs", "--cause", "finished", "--json"), `"finished_at"`) == 2
	}, patience, 50*time.Millisecond)
	forwarded("pitcrew.step.result\x12\b\n\x06failed")
	require.Eventually(t, func() bool {
		return strings.Contains(m.exits(0, "logs", "902"), "Job test completed")
	}, patience, 50*time.Millisecond)
	assert.Contains(t, m.signIn(m.consoleLink())("jobs/"+test.State().Runner), "Step 3 &#34;Unit tests&#34; failed")
	stop()
	alerted(`step 3 \"Unit [31m tests\" failed`)

	run := m.url + "/actions/runs/41"
	shown := m.exits(0, "job", run+"/job/902?pr=7#step:3:1")
	assert.Regexp(t, `(?s)^Job test: failed\n +why +step 3 "Unit tests" failed\n.*branch +fix/login\n.*\n> 3 +failed +\d\S+ +Unit tests\n  4 +skipped +- +Deploy\n`, shown)
	assert.Contains(t, shown, "The steps' output is on GitHub: "+run+"/job/902\n")
	assert.NotRegexp(t, "finished|exit code|\x1b", shown)
	assert.Equal(t, shown, m.exits(0, "job", strings.Replace(run, "actions/runs/41", "pull/7/checks?check_run_id=902", 1)))

	whole := m.exits(0, "job", "41")
	assert.Regexp(t, `^2 jobs match`, whole)
	assert.Regexp(t, `\n\S+ +1 +succeeded +\S+ +lint\n`, whole)
	assert.True(t, strings.HasSuffix(whole, shown), "the failed job is shown in full")
	assert.Equal(t, whole, m.exits(0, "job", run+"/attempts/1"))
	assert.Contains(t, m.exits(1, "job", run+"/attempts/2"), "`pitcrew job 41` looks for any job of the run")
	assert.Contains(t, m.exits(2, "job", "https://github.com/acme/app/issues/7"), "not a link to a run")
	assert.Contains(t, m.exits(1, "logs", run), "give the id of one job")

	var report jobreport.Report
	require.NoError(t, json.Unmarshal([]byte(m.exits(0, "job", run, "--json")), &report))
	require.Len(t, report.Steps, len(test.Steps()))
	for i, onGitHub := range test.Steps() {
		assert.Equal(t, onGitHub.Name, report.Steps[i].Name)
		assert.EqualValues(t, onGitHub.Result, report.Steps[i].Result)
	}

	assert.Regexp(t, `^ID .*\n.* test\n$`, m.exits(0, "jobs", "--workflow", "checks", "--branch", "fix/login", "--result", "Failure"))
	for _, filter := range []string{"--workflow=ci.yml", "--branch=main", "--cause=out-of-memory"} {
		assert.Contains(t, m.exits(0, "jobs", filter), "No job matches")
	}
	assert.Contains(t, m.exits(0, "jobs", "--workflow", "Pull request checks"), "not the name that GitHub displays")
	for _, filter := range []string{"--workflow=ci.json", "--branch=fix/*", "--cause=bored", "--result=faild", "--repository=app", "--profile=iso"} {
		flag, _, _ := strings.Cut(filter, "=")
		assert.Regexp(t, flag+` ".*" cannot match any job`, m.exits(2, "jobs", filter))
	}
}
