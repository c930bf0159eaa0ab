package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// traceLine returns a line of the trace of a runner's worker, printed now.
func traceLine(source, text string) string {
	return fmt.Sprintf("[WORKER %sZ INFO %s] %s", time.Now().UTC().Format(time.DateTime), source, text)
}

func contextLine(json string) string {
	return traceLine("Worker", "Kept by PitCrew from the job message: "+json)
}

// ranWorkflow records a job of acme/app, and the worker of the same name that printed some lines and ended.
func (a *archive) ranWorkflow(id string, run int64, workflow string, cause lifecycle.Cause, output ...string) {
	var lines []backend.Line
	for i, text := range output {
		lines = append(lines, backend.Line{Text: text, Cursor: fmt.Sprint(i)})
	}
	if len(lines) > 0 {
		a.record("w-"+id, lines)
	}
	job := github.Job{ID: id, Repository: "acme/app", RunID: run, Workflow: "acme/app/.github/workflows/" + workflow}
	a.show(lifecycle.WorkerEnded, lifecycle.WorkerStatus{Name: "w-" + id, Job: job, Cause: cause})
}

func idsOf(jobs []history.Job) string {
	var ids []string
	for _, j := range jobs {
		ids = append(ids, j.ID)
	}
	return strings.Join(ids, " ")
}

func TestALinkFindsTheJobsThatItMayMean(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		const main, pull, finished = "ci.yml@refs/heads/main", "ci.yml@refs/pull/7/merge", lifecycle.CauseFinished
		a.ranWorkflow("lint", 41, main, finished, contextLine(`{"check_run_id":901,"run_attempt":1}`))
		a.ranWorkflow("test", 41, main, finished, contextLine(`{"check_run_id":902,"run_attempt":1}`), contextLine(`{"check_run_id":666}`))
		a.ranWorkflow("retry", 41, main, finished, contextLine(`{"check_run_id":903,"run_attempt":2}`))
		a.ranWorkflow("untraced", 42, main, finished)
		a.ranWorkflow("old-push", 43, pull, finished, contextLine(`{"check_run_id":904}`))
		a.ranWorkflow("new-push", 44, pull, finished)
		a.ranWorkflow("page-41", 9, main, finished, contextLine(`{"check_run_id":41}`))
		pass(time.Second)

		const app = "https://github.example/ACME/app"
		for text, want := range map[string]string{
			"41":                                    "lint test retry",
			"902":                                   "test",
			"666":                                   "",
			"nothing":                               "",
			app + "/actions/runs/41":                "lint test retry",
			app + "/actions/runs/41/attempts/1":     "lint test",
			app + "/actions/runs/41/job/902":        "test",
			app + "/actions/runs/41/job/999":        "",
			app + "/runs/41":                        "page-41",
			app + "/runs/903":                       "retry",
			app + "/actions/runs/42/job/999":        "untraced",
			app + "/actions/runs/42/attempts/3":     "untraced",
			app + "/pull/7/checks":                  "new-push",
			app + "/pull/7/checks?check_run_id=904": "old-push",
			app + "/pull/8/checks":                  "",
			app + "s/actions/runs/41":               "",
			"github.com/acme/app/actions/runs/41":   "",
		} {
			query, err := history.ParseQuery(text)
			require.NoError(t, err)
			jobs, err := a.Search(t.Context(), query)
			require.NoError(t, err)
			assert.Equal(t, want, idsOf(jobs), text)
		}
		assert.Equal(t, scopeURL+"/actions/runs/41/job/902", a.find("test").Job.JobURL)
	})
}

func TestJobsAreFilteredByWorkflowBranchAndCause(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		const finished = lifecycle.CauseFinished
		a.ranWorkflow("main", 1, "Release.yaml@refs/heads/main", finished)
		a.ranWorkflow("tag", 2, "release.yml@refs/tags/v1.0", lifecycle.CauseOutOfMemory)
		a.ranWorkflow("pull", 3, "pr.yml@refs/pull/7/merge", finished, contextLine(`{"ref":"refs/pull/7/merge","head_ref":"fix/a@b"}`))
		a.ranWorkflow("reused", 4, "shared.yml@refs/heads/main", finished, contextLine(`{"ref":"refs/heads/next"}`))
		check := func() {
			pass(time.Second)
			for filter, want := range map[history.Filter]string{
				{Workflow: "release"}:                            "tag main",
				{Workflow: ".github/workflows/RELEASE.yml"}:      "tag",
				{Workflow: "Acme/App/.github/workflows/pr.yml"}:  "pull",
				{Workflow: "acme/web/.github/workflows/pr.yml"}:  "",
				{Workflow: "../web/.github/workflows/pr.yml"}:    "pull",
				{Workflow: "Build/Release"}:                      "",
				{Workflow: "lease"}:                              "",
				{Workflow: "pr.json"}:                            "",
				{Branch: "main"}:                                 "main",
				{Branch: "refs/heads/main"}:                      "main",
				{Branch: "Main"}:                                 "",
				{Branch: "v1.0"}:                                 "tag",
				{Branch: "fix/a@b"}:                              "pull",
				{Branch: "refs/pull/7/merge"}:                    "pull",
				{Branch: "next"}:                                 "reused",
				{Cause: lifecycle.CauseOutOfMemory}:              "tag",
				{Cause: finished, Workflow: "release"}:           "main",
				{Cause: finished, Repository: "acme/other"}:      "",
				{Cause: lifecycle.CauseOutOfMemory, Branch: "x"}: "",
			} {
				filter.Limit = 2
				assert.Equal(t, want, idsOf(a.jobs(filter)), "%+v", filter)
			}
		}
		check()
		// Now they are too old to be found among the latest, and are looked up.
		for n := range 130 {
			a.tell(lifecycle.JobAssigned, github.Job{ID: fmt.Sprint(n), Workflow: "acme/app/.github/workflows/ci.yml@refs/heads/other"})
		}
		check()
	})
}

func TestAFileAndABranchMayHoldAnAtSign(t *testing.T) {
	withStore(t, history.Options{}, func(t *testing.T, a *archive) {
		const finished = lifecycle.CauseFinished
		a.ranWorkflow("plain", 1, "ci.yml@refs/heads/me@home", finished)
		a.ranWorkflow("both", 2, "ci@2.yml@refs/heads/me@home", finished)
		a.ranWorkflow("pinned", 3, "ci@2.yml@5ca1ab1e", finished)
		a.ranWorkflow("pull", 4, "pr@2.yml@refs/pull/7/merge", finished)
		pass(time.Second)
		for filter, want := range map[history.Filter]string{
			{Workflow: "ci"}:                      "plain",
			{Workflow: "ci.yml@main"}:             "plain",
			{Workflow: "ci@2"}:                    "pinned both",
			{Workflow: "ci@2.yml"}:                "pinned both",
			{Workflow: "ci@2.yml@refs/heads/a@b"}: "pinned both",
			{Branch: "me@home"}:                   "both plain",
			{Branch: "5ca1ab1e"}:                  "pinned",
		} {
			assert.Equal(t, want, idsOf(a.jobs(filter)), "%+v", filter)
		}
		assert.Equal(t, "me@home", a.find("both").Job.Branch)
		assert.Equal(t, "5ca1ab1e", a.find("pinned").Job.Branch)
		ofPull, err := a.Search(t.Context(), history.Query{Repository: "acme/app", PullRequest: 7})
		require.NoError(t, err)
		assert.Equal(t, "pull", idsOf(ofPull))
	})
}

func TestATypedFilterIsCleanedOrRefused(t *testing.T) {
	got, err := history.Filter{Result: " Failure", Cause: "Out-of memory", Tier: "HOT", Branch: "main\n", Workflow: " ci.yml"}.Clean()
	require.NoError(t, err)
	assert.Equal(t, history.Filter{Result: "failed", Cause: "out_of_memory", Tier: "hot", Branch: "main", Workflow: "ci.yml"}, got)

	for filter, want := range map[history.Filter]string{
		{Result: "faild"}:       `result "faild" cannot match any job: the nearest is failed`,
		{Cause: "bored"}:        `cause "bored" cannot match any job: choose from finished, `,
		{Repository: "app"}:     "OWNER/NAME",
		{Workflow: "ci.json"}:   "such as ci.yml",
		{Workflow: "CI/CD"}:     "not the name that GitHub displays",
		{Workflow: "*.yml"}:     "such as ci.yml",
		{Branch: "release/*"}:   "not a valid branch name",
		{Branch: "my branch"}:   "not a valid branch name",
		{Branch: "refs/heads/"}: "not a valid branch name",
	} {
		_, err := filter.Clean()
		require.ErrorContains(t, err, want)
	}
}

func TestEveryVersionIsSearchedAndFilteredWithoutMigrating(t *testing.T) {
	for version := 1; version <= history.Version; version++ {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", fmt.Sprint("v", version)))))
		reader, err := history.OpenReader(dir)
		require.NoError(t, err)
		jobs, err := reader.Search(t.Context(), history.Query{RunID: 7})
		require.NoError(t, err)
		assert.Equal(t, "job-w", idsOf(jobs))
		for filter, want := range map[history.Filter]string{{Cause: lifecycle.CauseFinished}: "job-w", {Branch: "main"}: ""} {
			page, err := reader.Jobs(t.Context(), filter)
			require.NoError(t, err)
			assert.Equal(t, want, idsOf(page.Jobs))
		}
		require.NoError(t, reader.Close())
	}
}
