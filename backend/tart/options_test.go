package tart_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/tart"
)

func TestAShareMayNotExposeAPrivatePath(t *testing.T) {
	dir := t.TempDir()
	state, link := filepath.Join(dir, "state"), filepath.Join(dir, "link")
	require.NoError(t, os.Symlink(state, link))
	open := func(share string) error {
		_, err := tart.New(tart.Options{Home: filepath.Join(dir, "home"), Shares: []string{share}, Private: []string{state}})
		return err
	}
	for _, share := range []string{dir, "all:" + state + ":ro", filepath.Join(state, "inner"), link} {
		require.ErrorContains(t, open(share), "would expose PitCrew's credentials or state", share)
	}
	require.NoError(t, open(state+"-apart"))
}

func TestTooManySharesAreOneFault(t *testing.T) {
	_, err := tart.New(tart.Options{Shares: make([]string, 1001)})
	require.EqualError(t, err, "tart.shares has 1001 entries, and the limit is 1000")
}
