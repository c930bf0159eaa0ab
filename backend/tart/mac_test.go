package tart_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/internal/testing/faketart/faketarttest"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	owner = "acme-1"
	image = "registry.example/acme/guest:latest"
	// roleVariable makes the test binary a runner, or a manager that will be killed.
	roleVariable = "TART_TEST_ROLE"
)

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "runner":
		os.Exit(githubtest.RunRunner(context.Background(), nil, os.Getenv("ACTIONS_RUNNER_INPUT_JITCONFIG"), os.Stdout))
	case "manager":
		if err := serveOneWorker(os.Args[1], os.Args[2]); err != nil {
			panic(err)
		}
	default:
		dir, err := os.MkdirTemp("", "standin")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		if standIn, err = faketarttest.Build(dir); err != nil {
			panic(err)
		}
		m.Run()
	}
}

// standIn plays tart in place of the test binary. The tests start it thousands of times.
var standIn string

// offline keeps a test that expects no download from making one.
type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("this test has no network")
}

// mac is a stand-in host, with one image in its registry.
type mac struct {
	*faketarttest.Tart
	t       *testing.T
	options tart.Options
}

func guest(system faketart.OS) faketart.Image {
	return faketart.Image{OS: system, Files: map[string]string{"actions-runner/run.sh": backendtest.RunnerScript()}}
}

func newMac(t *testing.T, content faketart.Image) *mac {
	t.Helper()
	m := &mac{Tart: faketarttest.Install(t, faketarttest.Options{Program: standIn}), t: t}
	m.options = tart.Options{Path: m.Path, Home: m.Home, HTTPClient: &http.Client{Transport: offline{}}}
	m.Publish(image, content)
	return m
}

// open returns the backend as a new process would have it.
func (m *mac) open() *tart.Backend {
	m.t.Helper()
	b, err := tart.New(m.options)
	require.NoError(m.t, err)
	return b
}

// before has shell text run ahead of each tart command, with its arguments.
func (m *mac) before(script string) {
	m.t.Helper()
	m.options.Path = filepath.Join(m.t.TempDir(), "tart")
	require.NoError(m.t, os.Symlink(m.Softnet, filepath.Join(filepath.Dir(m.options.Path), "softnet")))
	require.NoError(m.t, faketart.WriteProgram(m.options.Path, "#!/bin/sh\n"+script+"\nexec '"+m.Path+"' \"$@\"\n"))
}

func complete(spec profile.Spec) profile.Spec {
	if spec.Name == "" {
		spec.Name = "builds"
	}
	if spec.Image == "" {
		spec.Image = image
	}
	return spec.WithDefaults()
}

func (m *mac) resolve(spec profile.Spec, refresh bool) (backend.Resolved, error) {
	return m.open().Resolve(m.t.Context(), backend.ResolveRequest{Owner: owner, Spec: complete(spec), Refresh: refresh})
}

func (m *mac) resolved(spec profile.Spec, refresh bool) backend.Resolved {
	m.t.Helper()
	resolved, err := m.resolve(spec, refresh)
	require.NoError(m.t, err)
	return resolved
}

func (m *mac) request(name string, spec profile.Spec) backend.Request {
	m.t.Helper()
	return backend.Request{Name: name, Owner: owner, Spec: complete(spec), Image: m.resolved(spec, false).Image}
}

func (m *mac) prepared(name string, spec profile.Spec) backend.Request {
	m.t.Helper()
	req := m.request(name, spec)
	require.NoError(m.t, m.open().Prepare(m.t.Context(), req))
	return req
}

func (m *mac) launch(req backend.Request, script string) {
	m.t.Helper()
	require.NoError(m.t, m.open().Launch(m.t.Context(), req, profile.NewSecret(script)))
}

// wait, lines and output are of the worker named w.
func (m *mac) wait() int {
	m.t.Helper()
	exit, err := m.open().Wait(m.t.Context(), "w")
	require.NoError(m.t, err)
	return exit.Code
}

func (m *mac) lines(after string) (lines []backend.Line) {
	m.t.Helper()
	for line, err := range m.open().Output(m.t.Context(), backend.OutputRequest{Name: "w", After: after}) {
		require.NoError(m.t, err)
		lines = append(lines, line)
	}
	return lines
}

func (m *mac) output() (texts []string) {
	m.t.Helper()
	for _, line := range m.lines("") {
		texts = append(texts, line.Text)
	}
	return texts
}

func (m *mac) phases() (phases []backend.Phase) {
	m.t.Helper()
	workers, err := m.open().List(m.t.Context(), owner)
	require.NoError(m.t, err)
	for _, w := range workers {
		phases = append(phases, w.Phase)
	}
	return phases
}

// vms returns the state of each local VM, as Tart has it.
func (m *mac) vms() map[string]string {
	m.t.Helper()
	out, err := m.Command("list", "--source", "local", "--format", "json").Output()
	require.NoError(m.t, err)
	var entries []struct{ Name, State string }
	require.NoError(m.t, json.Unmarshal(out, &entries))
	states := map[string]string{}
	for _, entry := range entries {
		states[entry.Name] = entry.State
	}
	return states
}

// vm returns the name and state of a worker's VM, which are empty if it has none.
func (m *mac) vm(worker string) (name, state string) {
	m.t.Helper()
	for name, state := range m.vms() {
		if strings.HasPrefix(name, "pitcrew-"+worker+"-") {
			return name, state
		}
	}
	return "", ""
}

func (m *mac) state(worker string) string {
	m.t.Helper()
	_, state := m.vm(worker)
	return state
}

func (m *mac) calls(verb string) [][]string {
	return slices.DeleteFunc(m.Calls(), func(args []string) bool { return args[0] != verb })
}

// clear removes all that the owner has, and checks that nothing else of PitCrew's is left.
func (m *mac) clear() {
	m.t.Helper()
	b := m.open()
	workers, err := b.List(m.t.Context(), owner)
	require.NoError(m.t, err)
	for _, w := range workers {
		require.NoError(m.t, b.Destroy(m.t.Context(), w.Name))
	}
	require.NoError(m.t, b.Prune(m.t.Context(), backend.PruneRequest{Owner: owner}))
	m.assertEmpty()
}

func (m *mac) assertEmpty() {
	m.t.Helper()
	for _, pattern := range []string{"vms/pitcrew-*", "pitcrew/workers/*", "pitcrew/images/*"} {
		left, err := filepath.Glob(filepath.Join(m.Home, pattern))
		require.NoError(m.t, err)
		assert.Empty(m.t, left)
	}
}
