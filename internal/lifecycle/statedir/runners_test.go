package statedir_test

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

func TestRunnersNoteOfVersion1IsReadAndACutOneIsDropped(t *testing.T) {
	dir := t.TempDir()
	d, err := statedir.Open(dir, "")
	require.NoError(t, err)
	defer d.Close()
	note := statedir.Runner{Version: 1, Name: "whole", Profile: "linux", Scope: "https://github.example/acme/app", Ran: 90 * time.Second}
	require.NoError(t, d.NoteRunner(note))
	assert.JSONEq(t, read(t, "testdata/runner-1.json"), read(t, filepath.Join(dir, "runners", "whole")))
	cut := filepath.Join(dir, "runners", "cut")
	require.NoError(t, os.WriteFile(cut, nil, 0o600))

	runners, err := d.Runners()
	require.NoError(t, err)
	assert.Equal(t, []statedir.Runner{note}, runners)
	assert.NoFileExists(t, cut)
}

// A kill leaves the note as it is at that instant, so it must be whole at every instant.
func TestRunnersNoteIsWholeWhileItIsRewritten(t *testing.T) {
	dir := t.TempDir()
	d, err := statedir.Open(dir, "")
	require.NoError(t, err)
	defer d.Close()
	note := statedir.Runner{Version: 1, Name: "busy", Profile: "linux", Scope: "https://github.example/acme/app", Ran: time.Hour}
	require.NoError(t, d.NoteRunner(note))
	file := filepath.Join(dir, "runners", "busy")
	whole := read(t, file)

	var writer sync.WaitGroup
	var done atomic.Bool
	defer writer.Wait()
	writer.Go(func() {
		defer done.Store(true)
		for range 300 {
			assert.NoError(t, d.NoteRunner(note))
		}
	})
	for !done.Load() {
		require.Equal(t, whole, read(t, file))
	}
}

func TestKillBeforeANoteIsReplacedKeepsTheEarlierRunTime(t *testing.T) {
	dir := t.TempDir()
	d, err := statedir.Open(dir, "")
	require.NoError(t, err)
	defer d.Close()
	note := statedir.Runner{Version: 1, Name: "busy", Profile: "linux", Scope: "https://github.example/acme/app"}
	require.NoError(t, d.NoteRunner(note))
	note.Ran = time.Minute
	require.NoError(t, d.NoteRunner(note))
	temporary := filepath.Join(dir, "runners", ".new-123")
	require.NoError(t, os.WriteFile(temporary, []byte(read(t, "testdata/runner-1.json")), 0o600))

	runners, err := d.Runners()
	require.NoError(t, err)
	assert.Equal(t, []statedir.Runner{note}, runners)
	assert.NoFileExists(t, temporary)
}
