package history_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestIdsAndLinksAreReadAsPeopleCopyThem(t *testing.T) {
	const app = "https://github.com/acme/app"
	link := func(q history.Query) history.Query {
		q.Host, q.Repository = "github.com", "acme/app"
		return q
	}
	for want, texts := range map[history.Query][]string{
		{Ref: "linux-3f2a"}:                    {"linux-3f2a", " linux-3f2a\r\n", "`linux-3f2a`", "\ufefflinux-3f2a\u200b"},
		{Ref: "41", RunID: 41, CheckRunID: 41}: {"41", "“41”"},
		{Ref: "99999999999999999999"}:          {"99999999999999999999"},
		link(history.Query{RunID: 41}): {
			app + "/actions/runs/41", app + "/actions/runs/41/", app + "/actions/runs/41?pr=7#summary-100%", app + "/actions/runs/41/workflow",
			"github.com/acme/app/actions/runs/41", "HTTPS://WWW.GitHub.com:443/acme/app/actions/runs/41",
			"<" + app + "/actions/runs/41|CI #3>", "[CI](" + app + "/actions/runs/41).", "https://api.github.com/repos/acme/app/actions/runs/41/jobs",
		},
		link(history.Query{RunID: 41, Attempt: 2}):          {app + "/actions/runs/41/attempts/2"},
		link(history.Query{RunID: 41, CheckRunID: 99}):      {app + "/actions/runs/41/job/99?pr=7#step:3:12", app + "/actions/runs/41/jobs/99"},
		link(history.Query{PullRequest: 7}):                 {app + "/pull/7", app + "/pull/7/checks?sha=5ca1ab1e"},
		link(history.Query{PullRequest: 7, CheckRunID: 99}): {app + "/pull/7/checks?check_run_id=99"},
		link(history.Query{CheckRunID: 99}): {
			app + "/runs/99?check_suite_focus=true", app + "/commit/5ca1ab1e/checks?check_run_id=99", app + "/commit/5ca1ab1e/checks/99/logs",
			"https://api.github.com/repos/acme/app/actions/jobs/99", "https://api.github.com/repos/acme/app/check-runs/99",
		},
		{Host: "git.corp.example:8443", Repository: "acme/app", RunID: 41}: {
			"https://git.corp.example:8443/acme/app/actions/runs/41", "git.corp.example:8443/api/v3/repos/acme/app/actions/runs/41",
		},
	} {
		for _, text := range texts {
			got, err := history.ParseQuery(text)
			require.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestALinkToSomethingElseIsRefusedWithoutItsSecrets(t *testing.T) {
	const app = "https://me:hunter2@github.com/acme/app"
	for text, want := range map[string]string{
		" ":                         "is empty",
		strings.Repeat("7", 3000):   "the limit is 2048",
		"/acme/app/actions/runs/41": "not a web address",
		app + "/actions/workflows/ci.yml?t=hunter2": "not a link to a run",
		app + "/actions/runs/41x":                   "not a link to a run",
		app + "/commit/5ca1ab1e/checks":             "not a link to a run",
		app + "/actions/runs/99999999999999999999":  "not a valid GitHub id",
		app + "/pull/7/checks?check_run_id=-1":      "not a valid GitHub id",
	} {
		_, err := history.ParseQuery(text)
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
