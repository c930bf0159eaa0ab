package tart_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/tart"
	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/profile"
)

// serveOneWorker takes a worker through its whole life.
func serveOneWorker(path, home string) error {
	ctx := context.Background()
	b, err := tart.New(tart.Options{Path: path, Home: home, HTTPClient: &http.Client{Transport: offline{}}})
	if err != nil {
		return err
	}
	req := backend.Request{Name: "w", Owner: owner, Spec: complete(profile.Spec{}), Metadata: map[string]string{"pool": "builds"}}
	resolved, err := b.Resolve(ctx, backend.ResolveRequest{Owner: owner, Spec: req.Spec})
	req.Image = resolved.Image
	for _, step := range []func() error{
		func() error { return b.Prepare(ctx, req) },
		func() error { return b.Park(ctx, req.Name) },
		func() error { return b.Unpark(ctx, req.Name) },
		func() error { return b.Launch(ctx, req, profile.NewSecret("echo working; echo done; exit 4")) },
		func() error { _, err := b.Wait(ctx, req.Name); return err },
		func() error { return b.Destroy(ctx, req.Name) },
	} {
		if err == nil {
			err = step()
		}
	}
	return err
}

// killManagerAt serves a worker in another process, which is killed as it starts
// the tart command that matches a pattern. That command goes on, after a delay.
func (m *mac) killManagerAt(pattern string) {
	m.t.Helper()
	self, err := os.Executable()
	require.NoError(m.t, err)
	m.before(`case $* in ` + pattern + `) kill -KILL $PPID; sleep 0.5; '` + m.Path + `' "$@"; exec mkdir "$TART_HOME/orphan-ended" ;; esac`)
	manager := exec.CommandContext(m.t.Context(), self, m.options.Path, m.Home)
	manager.Env = []string{roleVariable + "=manager", "PATH=" + os.Getenv("PATH")}
	out, err := manager.CombinedOutput()
	require.EqualError(m.t, err, "signal: killed", "%s", out)
	m.options.Path = m.Path
}

func TestACrashAtAnyStepLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for step, pattern := range map[string]string{
		"pin": `"clone registry"*`, "clone": `"clone pitcrew-"*`, "set": `set*`, "run": `run*`,
		"suspend": `suspend*`, "launch": `"exec -i"*`, "delete": `delete*`,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			m := newMac(t, guest(faketart.MacOS))
			m.killManagerAt(pattern)
			if step == "pin" {
				m.clear()
			}
			require.NoError(t, m.open().Destroy(t.Context(), "w"))
			require.Eventually(t, func() bool {
				_, err := os.Stat(filepath.Join(m.Home, "orphan-ended"))
				return err == nil
			}, time.Minute, 20*time.Millisecond)
			m.clear()
			assert.Empty(t, m.vms())
		})
	}
}

func TestAVMOutlivesItsManagerAndTheNextWaitFinishesIt(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	m.killManagerAt(`*looks=*`) // at its first look at the runner

	workers, err := m.open().List(t.Context(), owner)
	require.NoError(t, err)
	require.Len(t, workers, 1)
	assert.Equal(t, backend.Launched, workers[0].Phase, "it holds a slot until its VM stops")
	assert.Equal(t, map[string]string{"pool": "builds"}, workers[0].Metadata)

	assert.Equal(t, 4, m.wait())
	assert.Equal(t, "stopped", m.state("w"))
	assert.Equal(t, []string{"working", "done"}, m.output())
	assert.Equal(t, []backend.Phase{backend.Exited}, m.phases())
}

func TestAHalfMadeRecordAndAHalfDeletedVMAreRemoved(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	m.prepared("w", profile.Spec{})
	vm, _ := m.vm("w")
	m.PowerOff()
	require.NoError(t, os.Remove(filepath.Join(m.Home, "vms", vm, "config.json")))
	require.NoError(t, os.Mkdir(filepath.Join(m.Home, "pitcrew", "workers", "unborn"), 0o700))
	m.clear()
}

func TestARebootEndsAWorkerWithTheOutputSoFarAndAGap(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.MacOS))
	m.launch(m.prepared("w", profile.Spec{}), "echo working; sleep 3600")
	for _, err := range m.open().Output(t.Context(), backend.OutputRequest{Name: "w"}) {
		require.NoError(t, err)
		break
	}
	m.PowerOff()
	assert.Equal(t, []backend.Phase{backend.Exited}, m.phases())
	assert.Equal(t, 137, m.wait())

	lines := m.lines("")
	require.Len(t, lines, 3)
	assert.Equal(t, "working", lines[0].Text)
	assert.True(t, lines[1].Gap)
	assert.Contains(t, lines[2].Text, "the VM stopped before its runner was seen to end")
	for i, line := range lines {
		assert.Len(t, m.lines(line.Cursor), 2-i)
	}
}

func TestARecordThatCannotBeReadIsNeverTakenForNoWorker(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	m.CreateVM("mine", faketart.Image{})
	for text, want := range map[string]string{
		`{"format": 2, "owner": "acme-1"}`:                            "has format 2, but this PitCrew reads format 1: upgrade PitCrew",
		`{"format": 1, "na`:                                           "is damaged",
		`{"format": 1, "name": "w", "owner": "acme-1", "vm": "mine"}`: "is damaged",
	} {
		require.NoError(t, faketart.WriteProgram(filepath.Join(m.Home, "pitcrew", "workers", "w", "record.json"), text))
		_, err := m.open().List(t.Context(), owner)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, m.open().Destroy(t.Context(), "w"), want)
	}
	assert.Equal(t, map[string]string{"mine": "stopped"}, m.vms())
}

func TestARecordOfFormat1IsRead(t *testing.T) {
	t.Parallel()
	m := newMac(t, guest(faketart.Linux))
	m.CreateVM("pitcrew-w-abcdefghij", faketart.Image{})
	require.NoError(t, faketart.WriteProgram(filepath.Join(m.Home, "pitcrew", "workers", "w", "record.json"), `{
		"format": 1, "name": "w", "vm": "pitcrew-w-abcdefghij", "owner": "acme-1", "profile": "builds", "phase": "parked",
		"created": "2026-01-02T03:04:05Z", "hardware": {"os": "darwin", "cpu": 4, "disk": 50}, "metadata": {"pool": "builds"}}`))
	workers, err := m.open().List(t.Context(), owner)
	require.NoError(t, err)
	assert.Equal(t, []backend.Worker{{
		Name: "w", Phase: backend.Parked, Created: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Metadata: map[string]string{"pool": "builds"},
	}}, workers)
}
