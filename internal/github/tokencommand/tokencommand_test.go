package tokencommand

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheTokenIsTheOneWordPrinted(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a $b"), []byte("\ufeffsesame\r\n"), 0o600))
	token, err := Run(t.Context(), dir, []string{"cat", "a $b"})
	require.NoError(t, err)
	assert.Equal(t, "sesame", token.Reveal())
}

func TestAFailureNamesItsCauseAndNoOutput(t *testing.T) {
	for script, want := range map[string]string{
		`printf '\033[2Jnot\nlogged in' >&2; exit 4`: `runs "sh", which failed with exit status 4: not logged in`,
		`set -x; echo open-sesame; exit 1`:           "+ echo [secret]",
		`echo ghp_sesame0123456789 >&2; exit 1`:      "exit status 1: [secret]",
		`echo token: open-sesame`:                    "more than one word",
		`cat`:                                        "printed no token",
		`yes open-sesame`:                            "more than the limit",
		`yes open-sesame >&2`:                        "more than the limit",
	} {
		_, err := Run(t.Context(), "", []string{"sh", "-c", script})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "sesame")
	}
	for program, want := range map[string]string{"no-such-program": "is not found", "./absent": "is not found", os.DevNull: "permission denied"} {
		_, err := Run(t.Context(), t.TempDir(), []string{program})
		require.ErrorContains(t, err, want)
	}
}

func TestAProgramThatRunsOutOfTimeIsEndedWithItsChildren(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "held"), 0o600))
	ctx, expire := context.WithCancelCause(t.Context())
	result := make(chan error)
	go func() {
		_, err := Run(ctx, dir, []string{"sh", "-c", "sleep 3600 >held & wait"})
		result <- err
	}()
	held, err := os.Open(filepath.Join(dir, "held"))
	require.NoError(t, err)
	defer held.Close()
	expire(errSlow)
	require.ErrorIs(t, <-result, errSlow)
	_, err = held.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF, "the pipe ends with the child")
}
