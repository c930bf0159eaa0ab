package shell_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/daemon/shell"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
)

// Under any other owner, the images of a first shell would be left behind by the manager and by teardown.
func TestBeforeAManagerHasRunAnAutomaticInstanceHasItsOwner(t *testing.T) {
	dir := t.TempDir()
	owner, err := statedir.Owner(dir, instance.OfHost())
	require.NoError(t, err)
	installation, err := shell.NewInstallation(dir, instance.Auto)
	require.NoError(t, err)
	assert.True(t, installation.Owns(plan.Name(owner, "linux", "k3xq7a2m")))
}

// The demo's manager records no backend, and its worker may well be running.
func TestAWorkerIsNotCalledGoneIfThereIsNoBackendToLookIn(t *testing.T) {
	installation, err := shell.NewInstallation(t.TempDir(), "")
	require.NoError(t, err)
	_, err = installation.Find(t.Context(), "linux-k3xq7a2m")
	assert.ErrorContains(t, err, "has used no backend from a config file")
}
