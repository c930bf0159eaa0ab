package main

import (
	"encoding/json"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"pitcrew-schedules": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		github := resttest.New(resttest.Options{})
		github.AddRepo("acme/app", resttest.RepoOptions{}).Push(resttest.Commit{Files: map[string]string{
			resttest.Dir + "stray.yml": "on:\n  push:\n    schedule: [cron: 9 9 * * *]\n",
		}})
		server := httptest.NewServer(github)
		env.Defer(server.Close)
		env.Setenv("GITHUB_SERVER_URL", server.URL)
		env.Setenv("GH_TOKEN", resttest.Token)
		return nil
	}})
}

func TestAgentWithNoTokenCanLint(t *testing.T) {
	command := exec.CommandContext(t.Context(), "pitcrew-schedules", "mcp")
	command.Env = []string{"GORACE=atexit_sleep_ms=0"}
	var stderr strings.Builder
	command.Stderr = &stderr
	transport := &sdk.CommandTransport{Command: command, TerminateDuration: time.Minute}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	assert.Contains(t, session.InitializeResult().Instructions, "GH_TOKEN")

	offered, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.Len(t, offered.Tools, 1)
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "lint", Arguments: json.RawMessage(`{"content": "on: {cron: 9 9 * * *}"}`)})
	require.NoError(t, err)
	assert.Contains(t, result.Content[0].(*sdk.TextContent).Text, "misplaced-cron")
	require.NoError(t, session.Close())
	assert.Contains(t, stderr.String(), "Only lint is offered, because there is no token")
}

func TestAgentAndPersonShareAScheduleThroughRealProcesses(t *testing.T) {
	github := resttest.New(resttest.Options{})
	app := github.AddRepo("acme/app", resttest.RepoOptions{})
	app.Push(resttest.Commit{Files: map[string]string{"README.md": "An app.\n"}})
	server := httptest.NewServer(github)
	defer server.Close()
	command := func(args ...string) *exec.Cmd {
		c := exec.CommandContext(t.Context(), "pitcrew-schedules", args...)
		c.Env = []string{"GH_TOKEN=" + resttest.Token, "GITHUB_SERVER_URL=" + server.URL, "GORACE=atexit_sleep_ms=0"}
		return c
	}

	// The SDK's client fails on a line of standard output that is not the protocol's.
	transport := &sdk.CommandTransport{Command: command("mcp", "--allow", "acme/app"), TerminateDuration: time.Minute}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	call := func(tool, arguments string) *sdk.CallToolResult {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		require.NoError(t, err)
		return result
	}
	succeed := func(tool, arguments string) string {
		result := call(tool, arguments)
		text := result.Content[0].(*sdk.TextContent).Text
		require.False(t, result.IsError, text)
		return text
	}

	succeed("create", `{"repository": "acme/app", "workflow": "report", "cron": "17 3 * * *", "timezone": "Europe/Paris",
		"profile": "linux", "steps": [{"run": "./report.sh"}], "expires": "2098-01-01"}`)
	require.NoError(t, app.Merge(1))
	assert.Contains(t, succeed("list", `{"target": "acme"}`), `"state":"active"`)
	assert.Contains(t, succeed("fire", `{"repository": "acme/app", "workflow": "report"}`), `"branch":"main"`)
	assert.Len(t, app.Runs("report.yml"), 1)

	text, _ := app.File("", resttest.Dir+"report.yml")
	app.Push(resttest.Commit{Files: map[string]string{resttest.Dir + "report.yml": strings.Replace(text, "2098-01-01", "2001-01-01", 1)}})
	succeed("sweep", `{"target": "acme/app", "apply": true}`)
	assert.True(t, call("list", `{"target": "acme/vault"}`).IsError)
	require.NoError(t, session.Close(), "it exits with 0 when its input ends")

	out, err := command("list", server.URL+"/acme/app", "--expired", "--json").Output()
	require.NoError(t, err)
	var listed schedules.ListResult
	require.NoError(t, json.Unmarshal(out, &listed))
	require.Len(t, listed.Schedules, 1)
	assert.Equal(t, schedules.StatePaused, listed.Schedules[0].State)

	var exit *exec.ExitError
	require.ErrorAs(t, command("list").Run(), &exit)
	assert.Equal(t, 2, exit.ExitCode())
}
