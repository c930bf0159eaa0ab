package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/mcp"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
	"github.com/pitcrew/pitcrew/internal/schedules/target"
	"github.com/pitcrew/pitcrew/profile"
)

const expired = "# expires: 2000-01-01\non:\n  schedule:\n    - cron: \"0 3 * * *\"\n  workflow_dispatch:\njobs:\n  a:\n    runs-on: linux\n    steps:\n      - run: make\n"

type arguments = map[string]any

type agent struct {
	t *testing.T
	*sdk.ClientSession
	stopServer func()
}

func connect(t *testing.T, github *resttest.Server, readOnly bool, allow ...string) agent {
	client, err := schedules.New(schedules.Options{URL: resttest.URL, Token: profile.NewSecret(resttest.Token), HTTPClient: github.Client()})
	require.NoError(t, err)
	o := mcp.Options{Client: client, Server: resttest.URL, ReadOnly: readOnly}
	for _, text := range allow {
		allowed, err := target.Parse(text)
		require.NoError(t, err)
		o.Allowed = append(o.Allowed, allowed)
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error)
	serving, stop := context.WithCancel(t.Context())
	go func() {
		err := mcp.Serve(serving, serverIn, serverOut, o)
		serverOut.Close() // as the end of its process would
		served <- err
	}()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, session.Close())
		assert.NoError(t, <-served)
	})
	return agent{t, session, stop}
}

func (a agent) try(tool string, args arguments) (result *sdk.CallToolResult, text string) {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	require.NoError(a.t, err)
	return result, result.Content[0].(*sdk.TextContent).Text
}

func (a agent) refused(tool string, args arguments) string {
	a.t.Helper()
	result, text := a.try(tool, args)
	require.True(a.t, result.IsError, "%s %v: %s", tool, args, text)
	return text
}

func call[T any](a agent, tool string, args arguments) T {
	a.t.Helper()
	result, text := a.try(tool, args)
	require.False(a.t, result.IsError, text)
	return convert[T](a.t, result.StructuredContent)
}

func convert[T any](t *testing.T, value any) (out T) {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &out))
	return out
}

func (a agent) tools() []*sdk.Tool {
	listed, err := a.ListTools(a.t.Context(), nil)
	require.NoError(a.t, err)
	return listed.Tools
}

func addRepo(github *resttest.Server, name string) *resttest.Repo {
	repo := github.AddRepo(name, resttest.RepoOptions{})
	repo.Push(resttest.Commit{Files: map[string]string{resttest.Dir + "old.yml": expired}})
	return repo
}

func TestAgentTakesAScheduleThroughItsWholeLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		github := resttest.New(resttest.Options{RunTakes: time.Minute})
		app := github.AddRepo("acme/app", resttest.RepoOptions{})
		app.Push(resttest.Commit{Files: map[string]string{"README.md": "An app.\n"}})
		a := connect(t, github, false)
		whole, report := arguments{"target": "acme"}, arguments{"repository": "acme/app", "workflow": "report"}

		created := call[schedules.Proposal](a, "create", arguments{
			"repository": "acme/app", "workflow": "report", "cron": "17 3 * * *", "profile": "linux", "steps": []arguments{{"run": "./report.sh"}},
			"owner": "acme/data", "expires": "2000-01-03", "risk_tier": "low",
		})
		_, text := a.try("list", whole)
		assert.JSONEq(t, `{"schedules": []}`, text)
		require.NoError(t, app.Merge(created.PullRequest))
		listed := call[schedules.ListResult](a, "list", whole).Schedules
		require.Len(t, listed, 1)
		assert.Equal(t, "2000-01-01T03:17:00Z", listed[0].NextRun.Format(time.RFC3339))

		run := call[schedules.FireResult](a, "fire", arguments{"repository": "acme/app", "workflow": "report", "wait": true}).Run
		assert.Equal(t, "success", run.Conclusion)
		assert.Equal(t, 2, call[schedules.RerunResult](a, "rerun", arguments{"repository": "acme/app", "run_id": run.ID}).Run.Attempt)
		assert.True(t, call[schedules.CancelRunResult](a, "cancel_run", arguments{"repository": "acme/app", "run_id": run.ID}).Changed)
		assert.Equal(t, schedules.StatePaused, call[schedules.PauseResult](a, "pause", report).State)
		assert.Equal(t, schedules.StateActive, call[schedules.ResumeResult](a, "resume", report).State)
		assert.Contains(t, call[schedules.Proposal](a, "edit", arguments{"repository": "acme/app", "workflow": "report", "cron": "9 5 * * *", "dry_run": true}).Diff, "9 5 * * *")

		time.Sleep(72 * time.Hour)
		assert.True(t, call[schedules.StatusResult](a, "status", whole).Schedules[0].Schedule.Expired)
		assert.False(t, call[schedules.SweepResult](a, "sweep", whole).Applied)
		assert.Equal(t, "active", app.State("report.yml"))
		assert.True(t, call[schedules.SweepResult](a, "sweep", arguments{"target": "acme", "apply": true}).Applied)
		assert.Equal(t, "disabled_manually", app.State("report.yml"))
		assert.Equal(t, schedules.OutcomeOpened, call[schedules.Proposal](a, "delete", report).Outcome)
		assert.Equal(t, schedules.OutcomeOpened, call[schedules.Proposal](a, "install_sweeper", arguments{"repository": "acme/app", "profile": "linux", "owner": "robin"}).Outcome)
	})
}

func TestRunThatStartedIsReportedThoughItsWaitFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		github := resttest.New(resttest.Options{RunTakes: time.Hour})
		app := addRepo(github, "acme/app")
		time.AfterFunc(time.Minute, func() { github.Deny(resttest.ActionsRead) })
		result, _ := connect(t, github, false).try("fire", arguments{"repository": "acme/app", "workflow": "old", "wait": true})
		assert.True(t, result.IsError)
		assert.Equal(t, app.Runs("old.yml")[0].ID, convert[schedules.FireResult](t, result.StructuredContent).Run.ID)
	})
}

func TestStoppingTheServerDoesNotWaitForARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		github := resttest.New(resttest.Options{RunTakes: time.Hour})
		addRepo(github, "acme/app")
		a, start := connect(t, github, false), time.Now()
		time.AfterFunc(time.Minute, a.stopServer)
		result, err := a.CallTool(t.Context(), &sdk.CallToolParams{Name: "fire", Arguments: arguments{"repository": "acme/app", "workflow": "old", "wait": true}})
		assert.True(t, err != nil || result.IsError)
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

func TestEveryToolIsDescribedAndHinted(t *testing.T) {
	var described func(path string, s *jsonschema.Schema)
	described = func(path string, s *jsonschema.Schema) {
		if s.Items != nil {
			s = s.Items
		}
		for name, property := range s.Properties {
			assert.NotEmpty(t, property.Description, "%s.%s is not in the glossary", path, name)
			described(path+"."+name, property)
		}
	}
	var readOnly, destructive, unrepeatable []string
	for _, tool := range connect(t, resttest.New(resttest.Options{}), false).tools() {
		for side, schema := range map[string]any{" input": tool.InputSchema, " output": tool.OutputSchema} {
			s := convert[*jsonschema.Schema](t, schema)
			require.NotEmpty(t, s.Properties, tool.Name+side)
			described(tool.Name+side, s)
		}
		for list, has := range map[*[]string]bool{&readOnly: tool.Annotations.ReadOnlyHint, &destructive: *tool.Annotations.DestructiveHint, &unrepeatable: !tool.Annotations.IdempotentHint} {
			if has {
				*list = append(*list, tool.Name)
			}
		}
	}
	assert.ElementsMatch(t, []string{"list", "status", "lint"}, readOnly)
	assert.ElementsMatch(t, []string{"pause", "fire", "cancel_run", "rerun", "edit", "delete", "sweep"}, destructive)
	assert.ElementsMatch(t, []string{"fire", "rerun"}, unrepeatable)
}

func TestReadOnlyServerHasNoToolThatWrites(t *testing.T) {
	github := resttest.New(resttest.Options{})
	addRepo(github, "acme/app")
	a := connect(t, github, true)
	var names []string
	for _, tool := range a.tools() {
		names = append(names, tool.Name)
	}
	assert.ElementsMatch(t, []string{"list", "status", "lint"}, names)
	_, err := a.CallTool(t.Context(), &sdk.CallToolParams{Name: "pause", Arguments: arguments{"repository": "acme/app", "workflow": "old"}})
	require.ErrorContains(t, err, "unknown tool")
	assert.Zero(t, github.Stats().Requests)
}

func TestNoToolOrSpellingReachesARepositoryThatIsNotAllowed(t *testing.T) {
	github := resttest.New(resttest.Options{})
	addRepo(github, "acme/vault")
	a := connect(t, github, false, "acme/app", "tools/*")
	samples := arguments{"workflow": "old", "run_id": 1, "cron": "7 1 * * *", "profile": "linux", "owner": "robin", "steps": []arguments{{"run": "make"}}}
	for _, tool := range a.tools() {
		if tool.Name == "lint" {
			continue
		}
		required := convert[jsonschema.Schema](t, tool.InputSchema).Required
		require.True(t, slices.Contains(required, "target") || slices.Contains(required, "repository"), tool.Name)
		for spelling, want := range map[string]string{
			"acme/vault": "not allowed", "<ACME/Vault.git/>": "not allowed", "acme/app2": "not allowed", "acme/app.git.git": "not allowed",
			"toolsmith": "not allowed", resttest.URL + "/acme/vault?/acme/app": "not allowed",
			"acme/app/../vault": "cannot work out the repository", "tools/../acme/vault": "cannot work out the repository", "acme/": "cannot work out the repository", "": "cannot work out the repository",
			"https://other.test/acme/app": "work only at",
		} {
			samples["target"], samples["repository"] = spelling, spelling
			args := arguments{}
			for _, name := range required {
				args[name] = samples[name]
			}
			assert.Contains(t, a.refused(tool.Name, args), want)
		}
	}
	a.refused("list", arguments{"target": "acme/app", "Target": "acme/vault"})
	assert.Zero(t, github.Stats().Requests)
}

func TestAnAccountMeansOnlyItsAllowedRepositories(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		github := resttest.New(resttest.Options{})
		app, web, vault := addRepo(github, "acme/app"), addRepo(github, "acme/web"), addRepo(github, "acme/vault")
		addRepo(github, "tools/bots")
		time.Sleep(48 * time.Hour)
		github.Intercept(func(r *http.Request, next http.Handler) http.Handler {
			assert.NotRegexp(t, "vault|/(orgs|users)/acme", r.URL.Path)
			return next
		})
		a := connect(t, github, false, "acme/web", "Acme/App", "acme/app", "acme/gone", "tools/*")
		for _, tool := range []string{"list", "status", "sweep"} {
			result, text := a.try(tool, arguments{"target": resttest.URL + "/orgs/ACME"})
			require.False(t, result.IsError, text)
			assert.NotContains(t, text, "vault")
			assert.Equal(t, 2, strings.Count(text, `"workflow":"old.yml"`), text)
			assert.Contains(t, text, `"repository":"acme/gone"`, "it is a problem, and hides no other")
		}
		assert.Equal(t, 2, call[schedules.SweepResult](a, "sweep", arguments{"target": "acme/*", "apply": true}).Checked)
		assert.Equal(t, []string{"disabled_manually", "disabled_manually", "active"}, []string{app.State("old.yml"), web.State("old.yml"), vault.State("old.yml")})
		assert.Len(t, call[schedules.ListResult](a, "list", arguments{"target": "tools"}).Schedules, 1)
		assert.Contains(t, a.refused("pause", arguments{"repository": "acme", "workflow": "old"}), "is an account")
		assert.Contains(t, a.refused("sweep", arguments{"target": resttest.URL + "/tools/bots/actions/workflows/old.yml", "apply": true}), "one workflow")
	})
}

func TestLintTakesTextAndOpensNoFile(t *testing.T) {
	a := connect(t, resttest.New(resttest.Options{}), true)
	var codes []string
	for _, f := range call[schedules.LintResult](a, "lint", arguments{"file": "server.go", "content": expired, "policy": "version: 1\nmax_schedules_per_owner: 1\n", "public": true}).Findings {
		codes = append(codes, f.Code)
	}
	assert.Subset(t, codes, []string{"round-minute", "policy-metadata", "self-hosted-public"})
	assert.Contains(t, a.refused("lint", arguments{"file": "server.go"}), "content")
}
