package workflow

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

// CI runs the workflow itself, through .ci/bench. These tests show that its checks can fail.

func TestAJobPassesOnlyIfEveryStepRanAndSucceeded(t *testing.T) {
	spec := githubtest.JobSpec{Name: "build", Steps: []githubtest.Step{{Name: "test"}}}
	steps := func(name string, result githubtest.Phase) []githubtest.StepResult {
		return []githubtest.StepResult{{Name: "Set up job", Result: githubtest.Succeeded}, {Name: name, Result: result}}
	}
	require.NoError(t, verdict(spec, githubtest.Succeeded, steps("test", githubtest.Succeeded)))
	require.ErrorContains(t, verdict(spec, githubtest.Failed, steps("test", githubtest.Failed)), `"test" is failed`)
	require.ErrorContains(t, verdict(spec, githubtest.Succeeded, steps("test", githubtest.Skipped)), `"test" is skipped`)
	require.ErrorContains(t, verdict(spec, githubtest.Succeeded, steps("other", githubtest.Succeeded)), `"test" never ran`)
	require.ErrorContains(t, verdict(spec, githubtest.Lost, steps("test", githubtest.Succeeded)), "build is lost")
}

func TestOnlyAFailedStepShowsItsOutput(t *testing.T) {
	var out strings.Builder
	report{&out}.step("build", githubtest.StepResult{Name: "first", Result: githubtest.Succeeded, Duration: time.Second, Log: "fine\n"})
	report{&out}.step("build", githubtest.StepResult{Name: "second", Result: githubtest.Failed, Log: "gcc: not found\n"})
	assert.Regexp(t, `^build +first +1\.0 s +succeeded\nbuild +second +0\.0 s +failed\n\nIts output:\n +gcc: not found\n`, out.String())
}

func TestACacheKeyMatchesExactlyAndThenAsAPrefix(t *testing.T) {
	var entries []cacheEntry
	for _, name := range []cacheName{{"go", "1"}, {"go-a", "1"}, {"go-b", "1"}, {"go-c", "2"}} {
		entries = append(entries, cacheEntry{cacheName: name})
	}
	for keys, want := range map[string]string{"go": "go", "go-": "go-b", "go-c": "", "node go-a": "go-a", "go- go": "go-b"} {
		entry, found := match(entries, "1", strings.Fields(keys))
		assert.Equal(t, want, entry.Key, keys)
		assert.Equal(t, want != "", found, keys)
	}
}

func TestTheCacheServesOnlyAnArchiveThatArrivedWhole(t *testing.T) {
	mux := http.NewServeMux()
	newCache(mux, newBlobs(mux))
	send := func(method, url string, body io.Reader) *httptest.ResponseRecorder {
		request := httptest.NewRequest(method, url, body)
		request.Header.Set("Authorization", "Bearer token")
		request.Header.Set("X-Ms-Blob-Type", "BlockBlob")
		recorder := httptest.NewRecorder()
		mux.ServeHTTP(recorder, request)
		return recorder
	}
	call := func(method, size string) (response cacheResponse) {
		body := strings.NewReader(`{"key": "go", "version": "1", "size_bytes": ` + size + `}`)
		answer := send(http.MethodPost, "/twirp/github.actions.results.api.v1.CacheService/"+method, body)
		require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &response))
		return response
	}

	url := call("CreateCacheEntry", "0").UploadURL
	assert.False(t, call("CreateCacheEntry", "0").OK)
	assert.Equal(t, http.StatusCreated, send(http.MethodPut, url, strings.NewReader("abc")).Code)
	assert.False(t, call("FinalizeCacheEntryUpload", "4").OK)
	assert.False(t, call("GetCacheEntryDownloadURL", "0").OK)

	assert.True(t, call("FinalizeCacheEntryUpload", `"3"`).OK)
	assert.Equal(t, http.StatusForbidden, send(http.MethodPut, url, strings.NewReader("xyz")).Code)
	assert.Equal(t, "abc", send(http.MethodGet, call("GetCacheEntryDownloadURL", "0").DownloadURL, nil).Body.String())
}

func TestWrongUploadsFailTheWorkflow(t *testing.T) {
	mux := http.NewServeMux()
	blobs := newBlobs(mux)
	cache := newCache(mux, blobs)
	gzipped := blobs.reserve()
	require.True(t, blobs.put(gzipped, []byte("\x1f\x8b")))
	cache.entries = []cacheEntry{{cacheName: cacheName{Key: goCacheKey}, blob: gzipped}}
	artifacts := newArtifacts(mux, blobs)
	artifacts.finished[payloadFile] = []byte("abd")

	err := checkUploads(cache, artifacts, []byte("abc"))
	require.ErrorContains(t, err, "no zstd archive")
	require.ErrorContains(t, err, payloadFile)
	require.ErrorContains(t, err, "answer.txt")
}

func TestAPrivilegedContainerFailsTheWorkflow(t *testing.T) {
	engine := enginetest.NewCurrent(t, enginetest.Options{})
	config := &container.Config{Image: engine.Image(standin.Options{ShellOnly: true}), Cmd: []string{"/bin/sh"}}
	endWatch := watchPrivilege(t.Context(), engine.API)
	for name, privileged := range map[string]bool{"plain": false, "mighty": true} {
		_, err := engine.API.ContainerCreate(t.Context(), config, &container.HostConfig{Privileged: privileged}, nil, nil, name)
		require.NoError(t, err)
	}

	_, err := endWatch()
	require.EqualError(t, err, "container mighty was privileged")
}
