package mirror_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	actionscache "github.com/tonistiigi/go-actions-cache"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/unixsocket"
)

// onSocket sends a request to the worker's socket, as a job that goes around its relay can.
func (j job) onSocket(method, path string, header http.Header, body io.Reader) (*http.Response, []byte) {
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return unixsocket.Dial(ctx, j.socket())
	}}
	response, err := j.send(&http.Client{Transport: transport}, method, "http://mirror"+path, header, body)
	require.NoError(j, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(j, err)
	return response, answer
}

// callOnSocket returns the path of the new link, and the signed URL that it stands for.
func (j job) callOnSocket(method, key string) (link, signed string) {
	header := j.callHeader("application/json")
	header.Set("Pitcrew-Results", j.host.url)
	response, text := j.onSocket(http.MethodPost, cacheService+method, header, bytes.NewReader(j.message(key, 0))) //nolint:bodyclose // onSocket has
	require.Equal(j, http.StatusOK, response.StatusCode, string(text))
	return "/pitcrew/blob?sig=" + response.Header.Get("Pitcrew-Link"), response.Header.Get("Pitcrew-Signed-Url")
}

func (j job) statusOnSocket(method, path string, header http.Header, body []byte) int {
	response, _ := j.onSocket(method, path, header, bytes.NewReader(body)) //nolint:bodyclose // onSocket has
	return response.StatusCode
}

func pathOf(t *testing.T, link string) string {
	t.Helper()
	parsed, err := url.Parse(link)
	require.NoError(t, err)
	return parsed.RequestURI()
}

func TestAJobGetsOnlyWhatGitHubWouldGiveIt(t *testing.T) {
	h := newHost(t)
	onFeature := githubtest.RuntimeGrant{Repository: "acme/app", Ref: "refs/heads/feature"}
	ofMain, ofFeature := content(1, 1000), content(2, 1000)
	h.newJob("main", onMain).save("shared", ofMain)
	owner := h.newJob("feature", onFeature)
	owner.save("own", ofFeature)
	h.awaitEntries(2)

	otherRepository := h.newJob("site", githubtest.RuntimeGrant{Repository: "acme/site"})
	assert.Nil(t, otherRepository.restore("shared", "own"))
	otherBranch := h.newJob("fix", githubtest.RuntimeGrant{Repository: "acme/app", Ref: "refs/heads/fix"})
	assert.Nil(t, otherBranch.restore("own"))
	assertSame(t, ofMain, otherBranch.restore("shared"))
	pullRequest := h.newJob("pull", githubtest.RuntimeGrant{Repository: "acme/app", Ref: "refs/pull/7/merge", BaseRef: "refs/heads/feature"})
	assertSame(t, ofFeature, pullRequest.restore("own"))

	stolen := pathOf(t, owner.lookUp("own"))
	assert.Equal(t, http.StatusServiceUnavailable, otherRepository.statusOnSocket(http.MethodGet, stolen, nil, nil), "another worker's link")
	assert.Equal(t, http.StatusOK, owner.statusOnSocket(http.MethodGet, stolen, nil, nil))

	otherBranch.token = "made-up"
	status, _ := otherBranch.do(http.MethodPost, otherBranch.url+cacheService+"GetCacheEntryDownloadURL", otherBranch.callHeader("application/json"), otherBranch.message("shared", 0))
	assert.Equal(t, http.StatusUnauthorized, status)
	readOnly := h.newJob("read-only", githubtest.RuntimeGrant{Repository: "acme/app", ReadOnly: true})
	require.Error(t, readOnly.buildKit().Save(t.Context(), "planted", actionscache.NewBlob(ofFeature)))
	assert.Len(t, h.blobFiles(), 2)
}

func TestADeletedEntryIsGoneAndItsSuccessorIsNew(t *testing.T) {
	h := newHost(t)
	j := h.newJob("worker", onMain)
	old, successor := content(1, 1000), content(2, 1000)
	j.save("go", old)
	h.awaitEntries(1)
	link := j.lookUp("go")

	require.True(t, h.github.DeleteCacheEntry("acme/app", "go"))
	status, _ := j.do(http.MethodGet, link, nil, nil)
	assert.Equal(t, http.StatusNotFound, status, "a link from before the deletion")
	assert.Nil(t, j.restore("go"))
	h.hostedJob(onMain).save("go", successor)
	assertSame(t, successor, j.restore("go"))
}

func TestAJobCannotPlantBytesForAnother(t *testing.T) {
	blob := http.Header{"X-Ms-Blob-Type": {"BlockBlob"}}
	genuine, planted := content(1, 1000), content(2, 1000)
	for name, plant := range map[string]func(h *host, j job){
		"by a download's link": func(h *host, j job) {
			h.hostedJob(onMain).save("go", genuine)
			link, _ := j.callOnSocket("GetCacheEntryDownloadURL", "go")
			assert.Equal(t, http.StatusServiceUnavailable, j.statusOnSocket(http.MethodPut, link, blob, planted))
		},
		"under the same key on its own branch": func(h *host, _ job) {
			h.newJob("branch", githubtest.RuntimeGrant{Repository: "acme/app", Ref: "refs/heads/fork"}).save("go", planted)
			h.hostedJob(onMain).save("go", genuine)
		},
		"by replacing its upload on GitHub": func(_ *host, j job) {
			link, signed := j.callOnSocket("CreateCacheEntry", "go")
			require.Equal(t, http.StatusCreated, j.statusOnSocket(http.MethodPut, link, blob, planted))
			j.put(signed, genuine)
			j.finalize("go", len(genuine))
		},
		"by an upload that GitHub refuses": func(_ *host, j job) {
			link, signed := j.callOnSocket("CreateCacheEntry", "go")
			j.put(signed, genuine)
			j.finalize("go", len(genuine))
			assert.NotEqual(t, http.StatusCreated, j.statusOnSocket(http.MethodPut, link, blob, planted))
		},
		"by a block that GitHub did not take": func(h *host, j job) {
			link, signed := j.callOnSocket("CreateCacheEntry", "go")
			j.put(signed+"&comp=block&blockid=YQ%3D%3D", genuine)
			h.github.Intercept(func(githubtest.Call) githubtest.Fault {
				return githubtest.Fault{Status: http.StatusInternalServerError}
			})
			j.statusOnSocket(http.MethodPut, link+"&comp=block&blockid=YQ%3D%3D", nil, planted)
			h.github.Intercept(nil)
			require.Equal(t, http.StatusCreated, j.statusOnSocket(http.MethodPut, link+"&comp=blocklist", nil, []byte("<BlockList><Latest>YQ==</Latest></BlockList>")))
			j.finalize("go", len(genuine))
		},
	} {
		t.Log(name)
		h := newHost(t)
		plant(h, h.attach("planter", onMain))
		assertSame(t, genuine, h.newJob("reader", onMain).restore("go"))
	}
}

func TestAJobCannotMakeTheMirrorDialAnotherHost(t *testing.T) {
	h := newHost(t)
	var calls atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	t.Cleanup(other.Close)
	j := h.attach("worker", onMain)
	for _, address := range []string{other.URL, h.url + "@" + strings.TrimPrefix(other.URL, "http://"), "file:///etc/passwd", "", "%"} {
		header := j.callHeader("application/json")
		header.Set("Pitcrew-Results", address)
		assert.Equal(t, http.StatusServiceUnavailable, j.statusOnSocket(http.MethodPost, cacheService+"GetCacheEntryDownloadURL", header, j.message("go", 0)), address)
	}
	assert.Equal(t, http.StatusNotFound, j.statusOnSocket(http.MethodPost, "/twirp/github.actions.results.api.v1.ArtifactService/CreateArtifact", nil, nil))
	assert.Equal(t, http.StatusServiceUnavailable, j.statusOnSocket(http.MethodGet, "/pitcrew/blob?sig="+url.QueryEscape(other.URL), nil, nil))

	// Nor is a redirect followed.
	h.hostedJob(onMain).save("go", content(1, 10))
	link, _ := j.callOnSocket("GetCacheEntryDownloadURL", "go")
	h.github.Intercept(func(githubtest.Call) githubtest.Fault {
		return githubtest.Fault{Status: http.StatusFound, Header: http.Header{"Location": {other.URL}}}
	})
	assert.Equal(t, http.StatusServiceUnavailable, j.statusOnSocket(http.MethodGet, link, nil, nil))
	assert.Zero(t, calls.Load())
	assert.Equal(t, []string{"profile linux: a job's caches went straight to GitHub, because the job's cache service is not on one of its scope's hosts"}, h.mirror.Warnings())
}

func TestNoTokenOrSignatureIsKeptOrLogged(t *testing.T) {
	h := newHost(t)
	j := h.newJob("worker", onMain)
	j.save("go", content(1, 1000))
	link, signed := j.callOnSocket("GetCacheEntryDownloadURL", "go")
	h.github.Intercept(func(githubtest.Call) githubtest.Fault { return githubtest.Fault{DropReply: true} })
	_, refusal := j.onSocket(http.MethodGet, link, nil, nil) //nolint:bodyclose // onSocket has
	h.awaitEntries(1)
	warnings, err := json.Marshal(h.mirror.Warnings())
	require.NoError(t, err)
	h.mirror.Close()

	written := slices.Concat(refusal, warnings, []byte(h.log.String()))
	require.NoError(t, filepath.WalkDir(h.options.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			text, err := os.ReadFile(path)
			written = append(written, text...)
			return err
		}
		return err
	}))
	parsed, err := url.Parse(signed)
	require.NoError(t, err)
	require.NotEmpty(t, parsed.Query().Get("sig"))
	for _, secret := range []string{j.token, parsed.Query().Get("sig"), parsed.RawQuery} {
		assert.NotContains(t, string(written), secret)
	}
}
