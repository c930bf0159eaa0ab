package mirror_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	actionscache "github.com/tonistiigi/go-actions-cache"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	patience = time.Minute
	mebibyte = 1 << 20

	cacheService = "/twirp/github.actions.results.api.v1.CacheService/"
)

var onMain = githubtest.RuntimeGrant{Repository: "acme/app"}

// A host has a mirror, and a simulated GitHub on loopback.
type host struct {
	*testing.T
	github  *githubtest.Server
	url     string
	options mirror.Options
	mirror  *mirror.Mirror

	mu   sync.Mutex
	uses map[string]lifecycle.MirrorUse
	log  strings.Builder
}

func newHost(t *testing.T, changes ...func(*mirror.Options)) *host {
	t.Helper()
	h := &host{T: t, github: githubtest.New(githubtest.Options{}), uses: map[string]lifecycle.MirrorUse{}}
	server := httptest.NewServer(h.github)
	t.Cleanup(server.Close)
	h.url = server.URL
	h.options = mirror.Options{
		Dir: mirror.Dir(t.TempDir()), MaxSize: 256 * mebibyte,
		Logger: slog.New(slog.NewTextHandler(h, &slog.HandlerOptions{Level: slog.LevelDebug})),
		OnUse: func(use mirror.Use) {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.uses[use.Worker] = h.uses[use.Worker].Plus(use.MirrorUse)
		},
	}
	for _, change := range changes {
		change(&h.options)
	}
	h.start()
	return h
}

// Write takes the mirror's log.
func (h *host) Write(line []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.Write(line)
}

func (h *host) start() {
	opened, err := mirror.Open(h.options)
	require.NoError(h, err)
	h.Cleanup(opened.Close)
	h.mirror = opened
}

// awaitEntries waits for the copies that are completed after a step has had its answer.
func (h *host) awaitEntries(want int64) {
	h.Helper()
	require.EventuallyWithT(h, func(t *assert.CollectT) {
		report, err := mirror.Inspect(h.options.Dir)
		require.NoError(t, err)
		assert.Equal(t, want, report.Entries)
	}, patience, time.Millisecond)
}

func (h *host) blobFiles() []string {
	files, err := filepath.Glob(filepath.Join(h.options.Dir, "blobs", "*"))
	require.NoError(h, err)
	return files
}

// A job is a worker's job. Its steps call the results service at url.
type job struct {
	*host
	name, url, token string
	// dir is the runner's work folder.
	dir string
}

// hostedJob runs elsewhere, with no mirror.
func (h *host) hostedJob(grant githubtest.RuntimeGrant) job {
	return job{host: h, url: h.url, token: h.github.RuntimeToken(grant)}
}

// attach makes a worker that has no relay yet.
func (h *host) attach(name string, grant githubtest.RuntimeGrant) job {
	require.NoError(h, h.mirror.Attach(mirror.Worker{Name: name, Profile: "linux", Scope: h.url + "/acme"}))
	h.mirror.Observe(lifecycle.Event{Kind: lifecycle.JobStarted, Job: github.Job{Runner: name, Repository: grant.Repository}})
	j := h.hostedJob(grant)
	j.name = name
	j.dir = h.TempDir()
	return j
}

func (j job) socket() string {
	return filepath.Join(mirror.WorkersDir(j.options.Dir), j.name, scripts.SocketDir, scripts.Socket)
}

func findNode(t *testing.T) string {
	t.Helper()
	node, err := exec.LookPath("node")
	if err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI=true, and there is no node")
		t.Skip("skipped: there is no node")
	}
	return node
}

type relayFile struct{ URL, Secret string }

// startRelay runs the real relay, as a worker does.
func (j job) startRelay() (*exec.Cmd, relayFile) {
	dir := j.TempDir()
	for name, text := range scripts.Relay() {
		require.NoError(j, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	ready, signal, err := os.Pipe()
	require.NoError(j, err)
	defer ready.Close()
	relay := exec.CommandContext(j.Context(), findNode(j.T), filepath.Join(dir, "main.js"), scripts.Socket, j.dir)
	relay.Dir = filepath.Dir(j.socket()) // the socket's whole path may be too long
	relay.ExtraFiles = []*os.File{signal}
	relay.Stderr = j.Output()
	require.NoError(j, relay.Start())
	j.Cleanup(func() { _ = relay.Wait() }) // the end of the test kills it
	require.NoError(j, signal.Close())
	_, err = io.ReadAll(ready)
	require.NoError(j, err)

	text, err := os.ReadFile(filepath.Join(j.dir, "_pitcrew", "relay.json"))
	require.NoError(j, err)
	var found relayFile
	require.NoError(j, json.Unmarshal(text, &found))
	return relay, found
}

// newJob returns a job whose steps have been pointed at its relay.
func (h *host) newJob(name string, grant githubtest.RuntimeGrant) job {
	j := h.attach(name, grant)
	_, relay := j.startRelay()
	status, _ := j.do(http.MethodPost, relay.URL+"/pitcrew/hello", http.Header{"Authorization": {relay.Secret}}, []byte(`{"results": "`+h.url+`/"}`))
	require.Equal(h, http.StatusNoContent, status)
	j.url = relay.URL
	return j
}

func (j job) use() lifecycle.MirrorUse {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.uses[j.name]
}

// awaitUse waits, as a download is counted after its last byte.
func (j job) awaitUse(want lifecycle.MirrorUse) {
	j.Helper()
	require.EventuallyWithT(j, func(t *assert.CollectT) { assert.Equal(t, want, j.use()) }, patience, time.Millisecond)
}

func (j job) send(client *http.Client, method, url string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(j.Context(), method, url, body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	return client.Do(request)
}

func (j job) do(method, url string, header http.Header, body []byte) (status int, answer []byte) {
	response, err := j.send(http.DefaultClient, method, url, header, bytes.NewReader(body))
	require.NoError(j, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	require.NoError(j, err)
	return response.StatusCode, answer
}

func (j job) callHeader(contentType string) http.Header {
	return http.Header{"Authorization": {"Bearer " + j.token}, "Content-Type": {contentType}}
}

// buildKit returns BuildKit's own client.
func (j job) buildKit() *actionscache.Cache {
	client, err := actionscache.New(j.token, j.url+"/", true, actionscache.Opt{})
	require.NoError(j, err)
	return client
}

func (j job) save(key string, content []byte) {
	j.Helper()
	require.NoError(j, j.buildKit().Save(j.Context(), key, actionscache.NewBlob(content)))
}

// lookUp returns "" for a miss.
func (j job) lookUp(keys ...string) (url string) {
	entry, err := j.buildKit().Load(j.Context(), keys...)
	require.NoError(j, err)
	if entry == nil {
		return ""
	}
	return entry.URL
}

// restore returns nil for a miss.
func (j job) restore(keys ...string) []byte {
	j.Helper()
	entry, err := j.buildKit().Load(j.Context(), keys...)
	require.NoError(j, err)
	if entry == nil {
		return nil
	}
	var content bytes.Buffer
	require.NoError(j, entry.WriteTo(j.Context(), &content))
	return content.Bytes()
}

// reserve returns the URL to upload to.
func (j job) reserve(key string) string {
	status, text := j.do(http.MethodPost, j.url+cacheService+"CreateCacheEntry", j.callHeader("application/json"), j.message(key, 0))
	require.Equal(j, http.StatusOK, status, string(text))
	var answer struct {
		URL string `json:"signed_upload_url"`
	}
	require.NoError(j, json.Unmarshal(text, &answer))
	return answer.URL
}

func (j job) finalize(key string, size int) {
	status, text := j.do(http.MethodPost, j.url+cacheService+"FinalizeCacheEntryUpload", j.callHeader("application/json"), j.message(key, size))
	require.Equal(j, http.StatusOK, status, string(text))
}

// buildKitVersion is the version that BuildKit's client gives every entry.
const buildKitVersion = "693bb7016429d80366022f036f84856888c9f13e00145f5f6f4dce303a38d6f2"

func (j job) message(key string, size int) []byte {
	text, err := json.Marshal(struct {
		Key     string `json:"key"`
		Version string `json:"version"`
		Size    int    `json:"size_bytes,omitempty"`
	}{key, buildKitVersion, size})
	require.NoError(j, err)
	return text
}

func (j job) put(url string, content []byte) {
	j.Helper()
	status, text := j.do(http.MethodPut, url, http.Header{"X-Ms-Blob-Type": {"BlockBlob"}}, content)
	require.Equal(j, http.StatusCreated, status, string(text))
}

// content returns bytes that differ for each seed.
func content(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return data
}

// assertSame does not print megabytes.
func assertSame(t *testing.T, want, got []byte) {
	t.Helper()
	assert.True(t, bytes.Equal(want, got), "got %d bytes that are not the expected %d", len(got), len(want))
}
