package mirror_test

import (
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// publish returns the action as a runner names it.
func (h *host) publish(repository string, visibility githubtest.Visibility) string {
	commit, err := h.github.PublishAction(repository, fstest.MapFS{"index.js": {Data: []byte("// " + repository)}}, visibility)
	require.NoError(h, err)
	return repository + "@" + commit
}

// prints has the worker's runner print lines.
func (j job) prints(lines ...string) {
	recording := lifecycle.Recording{Worker: j.name, Lines: func(string) iter.Seq[backend.Line] {
		return func(yield func(backend.Line) bool) {
			for _, text := range lines {
				if !yield(backend.Line{Text: text}) {
					return
				}
			}
		}
	}}
	require.NoError(j, j.mirror.Recorder(nil).Record(j.Context(), recording))
}

func (j job) looksFor(actions ...string) {
	for _, action := range actions {
		j.prints(fmt.Sprintf("[WORKER 2026-01-02 03:04:05Z INFO ActionManager] Check if action archive '%s' already exists in cache directory '%s'", action, scripts.ActionsMount))
	}
}

// archiveOf returns where the worker's runner would find an action.
func (j job) archiveOf(action string) string {
	repository, commit, _ := strings.Cut(action, "@")
	return filepath.Join(mirror.WorkersDir(j.options.Dir), j.name, scripts.ActionsDir, strings.ReplaceAll(repository, "/", "_"), commit+".tar.gz")
}

func (j job) awaitArchive(action string) os.FileInfo {
	j.Helper()
	require.EventuallyWithT(j, func(t *assert.CollectT) { assert.FileExists(t, j.archiveOf(action)) }, patience, time.Millisecond)
	info, err := os.Stat(j.archiveOf(action))
	require.NoError(j, err)
	return info
}

// awaitFetches returns once all that the job has asked for has been tried, as archives are fetched in turn.
func (j job) awaitFetches() {
	last := j.publish("acme/last", githubtest.Public)
	j.attach(j.name+"-last", onMain).looksFor(last)
	j.awaitArchive(last)
}

func TestAPublicActionIsFetchedOnceForAllLaterJobs(t *testing.T) {
	h := newHost(t)
	checkout := h.publish("acme/checkout", githubtest.Public)
	first := h.attach("first", onMain)
	first.looksFor(checkout, checkout)
	archive := first.awaitArchive(checkout)
	assert.Equal(t, os.FileMode(0o644), archive.Mode(), "the runner is another user")

	second := h.attach("second", githubtest.RuntimeGrant{Repository: "acme/site"})
	second.looksFor(checkout)
	assert.Equal(t, lifecycle.MirrorUse{ActionMisses: 1}, first.use())
	assert.Equal(t, lifecycle.MirrorUse{ActionHits: 1, HitBytes: archive.Size()}, second.use())
	assert.EqualValues(t, 1, h.github.Traffic().ArchiveDownloads)
}

func TestForgedLinesGetOnlyAFewPublicArchives(t *testing.T) {
	h := newHost(t)
	private := h.publish("acme/secrets", githubtest.Private)
	commit := strings.Repeat("a", 40)
	j := h.attach("worker", onMain)
	j.looksFor(private, "../..@"+commit, "acme/..@"+commit, "acme/app/../x@"+commit, "acme/app@main", "acme/app?x@"+commit)
	for i := range 1000 {
		j.looksFor(fmt.Sprintf("acme/app@%040x", i))
	}
	j.awaitFetches()

	assert.NoFileExists(t, j.archiveOf(private))
	assert.Equal(t, 64+1, h.github.Calls(githubtest.OpGetArchive))
	assert.Empty(t, h.mirror.Warnings())
}

func TestAnArchiveThatIsNotTheCommitsIsNotKept(t *testing.T) {
	h := newHost(t)
	other := h.publish("acme/other", githubtest.Public)
	repository, commit, _ := strings.Cut(other, "@")
	_, ofOther := h.hostedJob(onMain).do(http.MethodGet, h.url+"/"+repository+"/archive/"+commit+".tar.gz", nil, nil)
	var calls atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	t.Cleanup(elsewhere.Close)
	faults := map[string]githubtest.Fault{
		h.publish("acme/swapped", githubtest.Public): {Status: http.StatusOK, Body: string(ofOther)},
		h.publish("acme/page", githubtest.Public):    {Status: http.StatusOK, Body: "<html>Sign in</html>"},
		h.publish("acme/moved", githubtest.Public):   {Status: http.StatusFound, Header: http.Header{"Location": {elsewhere.URL}}},
		other: {Status: http.StatusOK, Body: string(ofOther[:len(ofOther)-4])},
	}
	h.github.Intercept(func(call githubtest.Call) githubtest.Fault {
		name := strings.TrimSuffix(strings.Replace(call.Request.URL.Path[1:], "/archive/", "@", 1), ".tar.gz")
		return faults[name]
	})

	j := h.attach("worker", onMain)
	for action := range faults {
		j.looksFor(action)
	}
	j.awaitFetches()
	for action := range faults {
		assert.NoFileExists(t, j.archiveOf(action))
	}
	assert.Zero(t, calls.Load())
}

func TestADamagedArchiveIsGoneBeforeTheNextWorkerStarts(t *testing.T) {
	for _, acrossRestart := range []bool{false, true} {
		h := newHost(t)
		checkout := h.publish("acme/checkout", githubtest.Public)
		first := h.attach("first", onMain)
		first.looksFor(checkout)
		first.awaitFetches()
		if acrossRestart {
			h.mirror.Close()
		}
		require.NoError(t, os.Truncate(first.archiveOf(checkout), 50))
		if acrossRestart {
			h.start()
		}

		second := h.attach("second", onMain)
		assert.NoFileExists(t, second.archiveOf(checkout))
		second.looksFor(checkout)
		assert.Greater(t, second.awaitArchive(checkout).Size(), int64(50))
	}
}

func TestStatusTellsOfARunnerThatUpdatedItself(t *testing.T) {
	h := newHost(t)
	h.attach("worker", onMain).prints("Runner update in progress, do not shutdown runner.")
	assert.Equal(t, []string{"profile linux: a runner updated itself, so its job's caches went straight to GitHub: use an image with a current runner"}, h.mirror.Warnings())
}
