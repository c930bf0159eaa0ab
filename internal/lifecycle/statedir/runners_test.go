package statedir_test

import (
	"os"
	"path/filepath"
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
