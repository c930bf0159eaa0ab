package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/schedules/cli"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

// nightly is a workflow of which lint has nothing to say.
const nightly = `# owner: acme/data
# expires: never
# risk-tier: low
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions: {}
jobs:
  report:
    runs-on: linux-small
    steps:
      - run: make report
`

// A world is a simulated GitHub that has acme/app, and the environment of the command.
type world struct {
	t      *testing.T
	github *resttest.Server
	app    *resttest.Repo
	env    map[string]string
}

func newWorld(t *testing.T, o resttest.Options) *world {
	w := &world{t: t, github: resttest.New(o), env: map[string]string{"GITHUB_TOKEN": resttest.Token, "GITHUB_SERVER_URL": resttest.URL}}
	w.app = w.github.AddRepo("acme/app", resttest.RepoOptions{})
	w.app.Push(resttest.Commit{Files: map[string]string{"README.md": "An app.\n"}})
	return w
}

func (w *world) push(file, text string) {
	w.app.Push(resttest.Commit{Files: map[string]string{resttest.Dir + file: text}})
}

type printed struct{ out, err string }

// exits runs the words of line, and then more arguments as they are.
func (w *world) exits(status int, line string, more ...string) printed {
	w.t.Helper()
	var out, errOut strings.Builder
	got := cli.Main(w.t.Context(), append(strings.Fields(line), more...), cli.Process{
		Stdin: strings.NewReader(""), Stdout: &out, Stderr: &errOut, HTTPClient: w.github.Client(),
		Getenv: func(name string) string { return w.env[name] },
	})
	w.t.Logf("$ %s %q\n%s%s", line, more, &out, &errOut)
	require.Equal(w.t, status, got)
	return printed{out.String(), errOut.String()}
}

func decode[T any](w *world, line string, more ...string) (result T) {
	w.t.Helper()
	require.NoError(w.t, json.Unmarshal([]byte(w.exits(0, line+" --json", more...).out), &result))
	return result
}

// write makes a file, and returns its path.
func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
