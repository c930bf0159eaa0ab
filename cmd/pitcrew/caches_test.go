package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

func TestAnOperatorListsAndClearsKeptFoldersWithAndWithoutAManager(t *testing.T) {
	t.Parallel()
	h := newHost(t, standintest.Engine(t).DaemonHost())
	h.configure(runnerImage(t), "state_dir: state\nmin_free_disk: off", `hot: 1, max: 1, caches: ['npm:/npm', 'go:/go'], preinstall: 'printf 12345 >/npm/kept'`)
	assert.Contains(t, h.exits(0, "caches"), "keeps no folders")
	assert.JSONEq(t, "[]", h.exits(0, "caches", "--json"))

	stop, _ := h.logged("run")
	h.awaitStatus(`small +0 +1 `)
	assert.Regexp(t, `(?m)^small +\S+/acme/app +go +1 +1 +0B\nsmall +\S+ +npm +1 +1 +5B$`, h.exits(0, "caches"))
	assert.Regexp(t, `(?s)^Nothing was removed.*Not removed, because workers are using them.* go .* npm .*pitcrew drain --wait`, h.exits(0, "caches", "clear"))
	h.exits(0, "drain", "--wait")
	assert.Regexp(t, `^Removed:\nPROFILE.*\nsmall +\S+ +go +1 +0 +0B\n$`, h.exits(0, "caches", "clear", "--name", "go"))
	stop()

	assert.Contains(t, h.exits(0, "caches", "clear", "--profile", "large"), "No kept folder matches")
	h.write("other.yml", "state_dir: other\nprofiles: {small: }")
	assert.Contains(t, h.exits(0, "caches", "clear", "--config", "other.yml"), "keeps no folders")
	var listed []docker.KeptCache
	require.NoError(t, json.Unmarshal([]byte(h.exits(0, "caches", "--state-dir", "state", "--json")), &listed))
	assert.Equal(t, []docker.KeptCache{{Profile: "small", Scope: h.url, Name: "npm", Copies: 1, Size: new(int64(5))}}, listed)

	require.NoError(t, os.Rename(filepath.Join(h.dir, "state"), filepath.Join(h.dir, "lost")))
	assert.Regexp(t, `^Removed:\n.*\nsmall +\S+ +npm +1 +0 +5B\n$`, h.exits(0, "caches", "clear"))
	assert.Contains(t, h.exits(0, "caches"), "keeps no folders")
	h.exits(0, "teardown", "--yes")
}

func TestCachesNamesAnEngineThatDoesNotAnswer(t *testing.T) {
	h := withoutEngine(t)
	h.configure("runner", "", "")
	for _, args := range [][]string{{"caches"}, {"caches", "--json"}, {"caches", "clear"}} {
		assert.Regexp(t, `^no Docker engine answers at \S+absent.sock: start Docker.*\n$`, h.exits(1, args...))
	}
}
