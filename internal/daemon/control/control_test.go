package control

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/lifecycle"
)

// owner is a manager that holds its directory, unless it has no name.
type owner struct {
	Manager
	name string
}

func (o owner) Status(context.Context) (lifecycle.Status, error) {
	if o.name == "" {
		return lifecycle.Status{}, errors.New("the directory is taken")
	}
	return lifecycle.Status{Owner: o.name}, nil
}

// serve returns once the manager answers.
func serve(t *testing.T, dir string, manager owner) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- Serve(ctx, dir, manager) }()
	awaitAnswer(t, dir, manager.name)
	return func() {
		cancel()
		require.NoError(t, <-done)
	}
}

func awaitAnswer(t *testing.T, dir, name string) {
	t.Helper()
	require.Eventually(t, func() bool {
		status, err := Client{dir}.Status(t.Context())
		return err == nil && status.Owner == name
	}, 10*time.Second, time.Millisecond)
}

func TestEachManagerInTurnAnswersOnAPrivateSocket(t *testing.T) {
	for _, name := range []string{"s", strings.Repeat("long", 50)} {
		dir := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.Mkdir(dir, 0o755))
		for _, manager := range []owner{{name: "first"}, {name: "second"}} {
			_, err := Client{dir}.Status(t.Context())
			require.ErrorIs(t, err, ErrNoManager)

			stop := serve(t, dir, manager)
			info, err := os.Stat(filepath.Join(dir, socketName))
			require.NoError(t, err)
			assert.Equal(t, os.ModeSocket|0o600, info.Mode())
			stop()
		}
	}
}

func TestAManagerWithoutTheDirectoryLeavesTheSocketAlone(t *testing.T) {
	dir := t.TempDir()
	defer serve(t, dir, owner{name: "first"})()
	require.NoError(t, Serve(t.Context(), dir, owner{}))

	status, err := Client{dir}.Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "first", status.Owner)
}
