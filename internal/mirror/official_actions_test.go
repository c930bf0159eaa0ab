package mirror_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// checkoutsVariable names a folder with checkouts of actions/cache at v5 and v4, as cache and cache-v4, and of actions/setup-go.
const checkoutsVariable = "PITCREW_BENCH_CHECKOUTS"

// An officialAction saves a folder named cached in the workspace, and restores it.
type officialAction struct {
	checkout      string
	restore, save string // its scripts
	// inputs returns the variables of a job that would save under a key.
	inputs func(workspace, key string) []string
}

func cacheAction(checkout string) officialAction {
	return officialAction{checkout: checkout, restore: "dist/restore/index.js", save: "dist/save/index.js", inputs: func(workspace, key string) []string {
		return []string{"INPUT_PATH=" + workspace + "/cached", "INPUT_KEY=modules-" + key, "INPUT_RESTORE-KEYS=other-\nmodules-"}
	}}
}

// setUpGo finds a made-up Go in the tool cache, so it downloads none.
func setUpGo(t *testing.T) officialAction {
	t.Helper()
	tools := t.TempDir()
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	installed := filepath.Join(tools, "go", "1.99.0", arch)
	writeFile(t, installed+".complete", nil)
	writeFile(t, filepath.Join(installed, "bin", "go"), []byte(`#!/bin/sh
case "$*" in
version) echo go version go1.99.0 linux/amd64 ;;
"env GOMODCACHE") echo "$GITHUB_WORKSPACE/cached" ;;
"env GOCACHE") mkdir -p "$GITHUB_WORKSPACE/built" && echo "$GITHUB_WORKSPACE/built" ;;
"env GOPATH") echo "$GITHUB_WORKSPACE/gopath" ;;
esac
`))
	return officialAction{checkout: "setup-go", restore: "dist/setup/index.js", save: "dist/cache-save/index.js", inputs: func(workspace, _ string) []string {
		writeFile(t, filepath.Join(workspace, "go.mod"), []byte("module example.com/app\n"))
		return []string{
			"INPUT_GO-VERSION=1.99.0", "INPUT_CACHE=true", "INPUT_CHECK-LATEST=false", "INPUT_CACHE-DEPENDENCY-PATH=" + workspace + "/go.mod",
			"RUNNER_TOOL_CACHE=" + tools, "PATH=" + filepath.Join(installed, "bin") + ":" + os.Getenv("PATH"),
		}
	}}
}

func writeFile(t *testing.T, name string, content []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, content, 0o700))
}

// runOfficial runs one script of an action through the shim, and returns the variables for its post step.
func (j job) runOfficial(script, workspace string, inputs []string) (state []string) {
	j.Helper()
	output, status := j.node(append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + j.dir, "RUNNER_OS=Linux", "ACTIONS_RUNTIME_TOKEN=" + j.token,
		"GITHUB_WORKSPACE=" + workspace, "GITHUB_REF=refs/heads/main", "GITHUB_EVENT_NAME=push",
		"GITHUB_SERVER_URL=http://github.localhost", // for most other names they speak version 1. Nothing dials it
	}, inputs...), script)
	require.Zero(j, status, output)
	require.NotContains(j, output, "warning", "these actions only warn of a failure")
	for line := range strings.Lines(output) {
		if saved, found := strings.CutPrefix(strings.TrimSpace(line), "::save-state name="); found {
			state = append(state, "STATE_"+strings.Replace(saved, "::", "=", 1))
		}
	}
	return state
}

func TestTheOfficialActionsUseTheMirror(t *testing.T) {
	checkouts := os.Getenv(checkoutsVariable)
	if checkouts == "" {
		t.Skip("skipped: " + checkoutsVariable + " is not set")
	}
	const inBlocks = 140 * mebibyte // they send up to 128 MiB in one request
	for name, c := range map[string]struct {
		action officialAction
		size   int
	}{
		"cache v5, small":     {cacheAction("cache"), mebibyte},
		"cache v5, in blocks": {cacheAction("cache"), inBlocks},
		"cache v4, small":     {cacheAction("cache-v4"), mebibyte},
		"cache v4, in blocks": {cacheAction("cache-v4"), inBlocks},
		"setup-go":            {setUpGo(t), 32 * mebibyte},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, func(o *mirror.Options) { o.MaxSize = 1 << 30 })
			dir := filepath.Join(checkouts, c.action.checkout)
			require.DirExists(t, dir)
			workspace := t.TempDir()
			file := filepath.Join(workspace, "cached", "file")
			want := content(1, c.size)

			saver := h.attach("saver", onMain)
			saver.startRelay()
			inputs := c.action.inputs(workspace, "old")
			state := saver.runOfficial(filepath.Join(dir, c.action.restore), workspace, inputs)
			writeFile(t, file, want)
			start := time.Now()
			saver.runOfficial(filepath.Join(dir, c.action.save), workspace, slices.Concat(inputs, state))
			took := time.Since(start)
			h.awaitEntries(1)
			report, err := mirror.Inspect(h.options.Dir)
			require.NoError(t, err)
			size := saver.use().UploadBytes
			assert.GreaterOrEqual(t, min(size, report.Size), int64(c.size))
			puts := h.github.Calls(githubtest.OpPutBlob)
			assert.Equal(t, c.size == inBlocks, puts > 1)
			t.Logf("save: %d bytes in %d requests, %v", size, puts, took)

			restore := func(name string, use lifecycle.MirrorUse) (fromGitHub int64) {
				require.NoError(t, os.RemoveAll(filepath.Dir(file)))
				j := h.attach(name, onMain)
				j.startRelay()
				before := h.github.Traffic().BlobBytes
				start := time.Now()
				j.runOfficial(filepath.Join(dir, c.action.restore), workspace, c.action.inputs(workspace, "new"))
				took := time.Since(start)
				restored, err := os.ReadFile(file)
				require.NoError(t, err)
				assertSame(t, want, restored)
				j.awaitUse(use)
				fromGitHub = h.github.Traffic().BlobBytes - before
				t.Logf("restore %s: %d bytes from GitHub, %v, %+v", name, fromGitHub, took, use)
				return fromGitHub
			}
			const check = 1 // the byte by which the mirror asks GitHub
			hit := lifecycle.MirrorUse{Hits: 1, HitBytes: size}
			assert.EqualValues(t, check, restore("after-the-save", hit))
			_, err = mirror.Clear(h.options.Dir)
			require.NoError(t, err)
			assert.Equal(t, check+size, restore("first", lifecycle.MirrorUse{Misses: 1, MissBytes: size}))
			h.awaitEntries(1)
			assert.EqualValues(t, check, restore("second", hit))
		})
	}
}
