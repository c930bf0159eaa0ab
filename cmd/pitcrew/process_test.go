package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// fullPipe returns a pipe that takes no more, and that nobody reads.
func fullPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, reader.Close()) })
	t.Cleanup(func() { assert.NoError(t, writer.Close()) })
	fd := int(writer.Fd())
	require.NoError(t, syscall.SetNonblock(fd, true))
	for err == nil {
		_, err = syscall.Write(fd, []byte{'.'})
	}
	require.ErrorIs(t, err, syscall.EAGAIN)
	require.NoError(t, syscall.SetNonblock(fd, false))
	return writer
}

func TestAManagerWhoseOutputIsAFullPipeServesAndStops(t *testing.T) {
	m, _ := withConsole(t)
	manager := m.command("run")
	manager.Stdout = fullPipe(t)
	manager.Stderr = manager.Stdout
	require.NoError(t, manager.Start())
	m.awaitStatus("ready")
	job := m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}})
	m.awaitPhase(githubtest.Running, 1, job)
	m.exits(0, "reload")

	require.NoError(t, manager.Process.Signal(syscall.SIGTERM))
	m.awaitStatus("shutting down")
	require.NoError(t, manager.Process.Signal(syscall.SIGTERM))
	require.NoError(t, manager.Wait())
	assert.Equal(t, githubtest.Running, job.State().Phase)

	stop, _ := m.logged("run")
	m.awaitStatus(`ios +1 `)
	job.Finish()
	stop()
}

func TestCommandsThatASuspendedManagerMissedDoNothingLater(t *testing.T) {
	h := newHost(t, "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	h.configure("runner", "", "max: 2")
	manager, expect := h.start()
	h.awaitStatus("small")
	h.configure("runner", "", "max: 3")

	require.NoError(t, manager.Process.Signal(syscall.SIGSTOP))
	var stopped syscall.WaitStatus
	_, err := syscall.Wait4(manager.Process.Pid, &stopped, syscall.WUNTRACED, nil)
	require.NoError(t, err)
	var commands sync.WaitGroup
	for _, args := range [][]string{{"pause"}, {"pause", "small"}, {"drain"}, {"reload"}, {"remove", "any"}, {"status"}, {"explain"}, {"console"}} {
		commands.Go(func() {
			out, err := h.command(args...).CombinedOutput()
			assert.Contains(t, string(out), "does not answer, so nothing has changed", args)
			assert.ErrorAs(t, err, new(*exec.ExitError), args)
		})
	}
	commands.Wait()
	require.NoError(t, manager.Process.Signal(syscall.SIGCONT))

	assert.Contains(t, h.exits(0, "reload", "--dry-run"), "changes max from 2 to 3")
	assert.NotContains(t, h.exits(0, "status", "--json"), "paused")
	expect(syscall.SIGTERM, "stopping")
	require.NoError(t, manager.Wait())
}

func TestAManagerMakesItsDeletedStateDirectoryAgain(t *testing.T) {
	m, state := withConsole(t)
	stop, await := m.logged("run")
	defer stop()
	m.awaitStatus("ready")
	m.runJob("before")
	token := readPrivate(t, filepath.Join(state, "console-token"))
	job := m.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{"ios"}})
	m.awaitPhase(githubtest.Running, 1, job)

	// The manager may write a file while the directory is being emptied.
	require.Eventually(t, func() bool { return os.RemoveAll(state) == nil }, patience, time.Millisecond)
	await(`(state in \S+ was deleted)`)
	m.awaitStatus(`(?s)ios +1 .*history in \S+ was deleted`)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		for _, name := range []string{"run.lock", "lock", "state.json", "backends.json", "history.db", "console-token"} {
			assert.FileExists(t, filepath.Join(state, name))
		}
	}, patience, 20*time.Millisecond)
	assert.Equal(t, token, readPrivate(t, filepath.Join(state, "console-token")))
	assert.Contains(t, m.exits(1, "run"), "in use by another manager")

	job.Finish()
	m.awaitPhase(githubtest.Succeeded, 1, job)
	worker := m.runJob("after").Runner
	assert.Contains(t, m.signIn(m.consoleLink())("jobs/"+worker+"/log"), "Job after completed")
}
