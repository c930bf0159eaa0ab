package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/mirror/store"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestMirrorSaysWhyThereIsNothingToShow(t *testing.T) {
	h := withoutEngine(t)
	h.configure("runner", "state_dir: state", "")
	assert.Regexp(t, "^The mirror is off.*`mirror: on`.*\n$", h.exits(0, "mirror"))
	assert.Regexp(t, `^There is nothing in \S+/elsewhere/mirror.*--config.*\n$`, h.exits(0, "mirror", "--state-dir", "elsewhere"))
	h.configure("runner", "state_dir: state\nmirror: on", "")
	assert.Regexp(t, `^The mirror in \S+/state/mirror is empty.*up to 50GiB.\n$`, h.exits(0, "mirror"))
	assert.Contains(t, h.exits(0, "mirror", "--json"), `"repositories": []`)
	assert.Contains(t, h.exits(0, "mirror", "clear"), "already empty")
	assert.NoDirExists(t, filepath.Join(h.dir, "state"))
	assert.Contains(t, h.exits(2, "mirror", "purge"), "purge")
}

func TestMirrorShowsEachRepositoryAsTextAndIsCleared(t *testing.T) {
	h := withoutEngine(t)
	h.configure("runner", "state_dir: state\nmirror: {max_size: 2g}", "")
	held, err := store.Open(mirror.Dir(filepath.Join(h.dir, "state")), store.Limits{MaxSize: 1 << 30})
	require.NoError(t, err)
	for _, repository := range []string{"acme/app", "evil/\x1b[2Jx\ty\nz"} {
		const size = 1 << 20
		blob, err := held.Create(store.KeyOf(repository, "etag", size), size)
		require.NoError(t, err)
		_, err = blob.Fill(strings.NewReader(strings.Repeat("x", size)), 0, size)
		require.NoError(t, err)
		require.NoError(t, blob.Commit(repository))
	}
	h.write("state/mirror/totals.json", `{"version": 1, "repositories": {
		"acme/app": {"hits": 199, "misses": 1, "hit_bytes": 3221225472, "miss_bytes": 1048576, "upload_bytes": 2048},
		"acme/docs": {"action_hits": 3, "action_misses": 1, "hit_bytes": 1073741824}}}`)

	shown := h.exits(0, "mirror")
	assert.Regexp(t, `holds 2[.\d]*MiB of at most 2GiB: 2 caches .* and 0 actions `, shown)
	assert.Regexp(t, `\nacme/app +1 +1[.\d]*MiB +99% of 200 +- +3GiB +1MiB +2KiB\n`, shown)
	assert.Regexp(t, `\nevil/x y z +1 `, shown)
	assert.Regexp(t, `\ntotal +2 +2[.\d]*MiB +99% of 200 +75% of 4 +4GiB +1MiB +2KiB\n$`, shown)
	asJSON := h.exits(0, "mirror", "--json")
	assert.NotContains(t, shown+asJSON, "\x1b")
	var report struct {
		MaxSize int64 `json:"max_size"`
		lifecycle.MirrorUse
		Repositories []struct{ Name string }
	}
	require.NoError(t, json.Unmarshal([]byte(asJSON), &report))
	assert.Equal(t, []int64{2 << 30, 4 << 30}, []int64{report.MaxSize, report.HitBytes})
	assert.Len(t, report.Repositories, 3)

	h.configure("runner", "state_dir: state", "")
	assert.Contains(t, h.exits(0, "mirror"), "is off in the config. `pitcrew mirror clear`")
	assert.Regexp(t, `freed 2[.\d]*MiB`, h.exits(0, "mirror", "clear", "--state-dir", "state"))
	assert.Regexp(t, "^The mirror is off", h.exits(0, "mirror"))
}

func TestJobShowsTheMirrorOnlyIfItUsedIt(t *testing.T) {
	h := withoutEngine(t)
	h.configure("runner", "state_dir: state", "")
	recorded, err := history.Open(filepath.Join(h.dir, "state"), history.Options{})
	require.NoError(t, err)
	for _, id := range []string{"used", "unused"} {
		worker := lifecycle.WorkerStatus{Name: "small-" + id, Job: github.Job{ID: id}}
		recorded.Observe(lifecycle.Event{Time: time.Now(), Kind: lifecycle.WorkerEnded, Profile: "small", Worker: worker})
	}
	use := lifecycle.MirrorUse{Hits: 2, Misses: 1, ActionHits: 1, HitBytes: 1536 << 20, MissBytes: 40 << 20, UploadBytes: 3 << 10}
	recorded.AddMirrorUse("small-used", use)
	require.NoError(t, recorded.Close())

	assert.Contains(t, h.exits(0, "job", "used"), `
Mirror:
  caches      2 hits, 1 miss
  actions     1 hit, 0 misses
  bytes       1.5GiB from the mirror, 40MiB of caches from GitHub, 3KiB uploaded
`)
	var report struct{ Mirror lifecycle.MirrorUse }
	require.NoError(t, json.Unmarshal([]byte(h.exits(0, "job", "used", "--json")), &report))
	assert.Equal(t, use, report.Mirror)
	assert.NotRegexp(t, "(?i)mirror", h.exits(0, "job", "unused")+h.exits(0, "job", "unused", "--json"))
}

func TestAManagersMirrorIsReportedAndChangesOnlyWithARestart(t *testing.T) {
	h := withoutEngine(t)
	const config = "github: {url: %q}\nstate_dir: state\nlisten: 127.0.0.1:0\nmirror: %s\nprofiles: {small: {image: runner, mirror: %s}}"
	h.writeConfig(config, h.url, "on", "on")
	stop, _ := h.logged("run")
	defer stop()
	h.awaitStatus("small")
	site, _, _ := strings.Cut(h.consoleLink(), "/sign-in")
	assert.Contains(t, h.get(site+"/metrics", ""), "\npitcrew_mirror_size_bytes 0\n")
	assert.Contains(t, h.exits(0, "mirror"), "is empty")
	h.exits(0, "mirror", "clear")

	h.writeConfig(config, h.url, "on", "off")
	assert.Contains(t, h.exits(0, "reload"), "profile small: changes mirror")
	h.writeConfig(config, h.url, "{max_size: 1g}", "off")
	assert.Regexp(t, "mirror .*restart", h.exits(2, "reload"))
}
