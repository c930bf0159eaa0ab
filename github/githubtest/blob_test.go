package githubtest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

// blob sends a request with no credential. Each header is "NAME: VALUE".
func (c client) blob(method, target, body string, headers ...string) answer {
	req := c.request(c.Context(), method, target, "", body)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	return c.send(req)
}

func (c client) putBlob(target, content string) answer {
	return c.blob(http.MethodPut, target, content, "x-ms-blob-type: BlockBlob")
}

func (c client) putBlock(target, id, content string) answer {
	return c.blob(http.MethodPut, target+"&comp=block&blockid="+url.QueryEscape(id), content)
}

func (c client) putBlockList(target string, ids ...string) answer {
	list := `<?xml version="1.0"?><BlockList><Latest>` + strings.Join(ids, "</Latest><Latest>") + "</Latest></BlockList>"
	return c.blob(http.MethodPut, target+"&comp=blocklist", list)
}

func TestBlocksJoinInTheOrderOfTheirList(t *testing.T) {
	r := newClient(t, githubtest.Options{}).runAt("")
	upload := r.reserve("go").UploadURL
	long := strings.Repeat("0123456", 400_000)
	for _, block := range [][2]string{{"c/c=", "end"}, {"a+a=", "stale"}, {"bbb=", long}, {"ddd=", "unused"}, {"a+a=", "start"}} {
		assert.NotEmpty(t, r.want(http.StatusCreated, r.putBlock(upload, block[0], block[1])).header.Get("x-ms-request-id"))
	}
	r.want(http.StatusBadRequest, r.putBlockList(upload, "a+a=", "absent"))
	first := r.want(http.StatusCreated, r.putBlockList(upload, "a+a=", "bbb=", "c/c="))
	again := r.want(http.StatusCreated, r.putBlockList(upload, "a+a=", "bbb=", "c/c="))
	assert.NotEqual(t, first.header.Get("ETag"), again.header.Get("ETag"))
	require.True(t, r.finalize("go", len(long)+8).OK)

	got := r.blob(http.MethodGet, r.lookUp("go").DownloadURL, "")
	assert.True(t, got.raw == "start"+long+"end", "the content differs") //nolint:testifylint // a diff would take megabytes
	assert.Equal(t, again.header.Get("ETag"), got.header.Get("ETag"))
}

func TestASignatureIsForOneBlobAndOneDirection(t *testing.T) {
	r := newClient(t, githubtest.Options{}).runAt("")
	upload := r.reserve("go").UploadURL
	r.want(http.StatusBadRequest, r.blob(http.MethodPut, upload, "no blob type"))
	r.putBlob(upload, "abc")
	r.finalize("go", 3)
	download := r.lookUp("go").DownloadURL
	place, _, _ := strings.Cut(upload, "?")
	assert.Regexp(t, `^https://results\.example(/[^/]+){3}$`, place)
	assert.True(t, strings.HasPrefix(download, place+"?"), download)

	r.save("npm", "xyz")
	_, otherQuery, _ := strings.Cut(r.lookUp("npm").DownloadURL, "?")
	for _, target := range []string{place, upload, place + "?" + otherQuery, strings.Replace(upload, "sp=cw", "sp=r", 1)} {
		r.want(http.StatusForbidden, r.blob(http.MethodGet, target, ""))
	}
	r.want(http.StatusForbidden, r.putBlob(download, "xyz"))
}

func TestADownloadHonoursRangesAndIfMatch(t *testing.T) {
	r := newClient(t, githubtest.Options{}).runAt("")
	r.save("go", "0123456789")
	download := r.lookUp("go").DownloadURL
	head := r.want(http.StatusOK, r.blob(http.MethodHead, download, ""))
	assert.Equal(t, "10", head.header.Get("Content-Length"))
	assert.Empty(t, head.raw)

	for _, c := range []struct {
		headers            []string
		body, contentRange string
	}{
		{[]string{"Range: bytes=0-0"}, "0", "bytes 0-0/10"},
		{[]string{"Range: bytes=0-0", "x-ms-range: bytes=1-3"}, "123", "bytes 1-3/10"},
		{[]string{"Range: bytes=4-99", "If-Match: " + head.header.Get("ETag")}, "456789", "bytes 4-9/10"},
		{[]string{"x-ms-range: bytes=8-"}, "89", "bytes 8-9/10"},
	} {
		got := r.want(http.StatusPartialContent, r.blob(http.MethodGet, download, "", c.headers...))
		assert.Equal(t, c.body, got.raw)
		assert.Equal(t, c.contentRange, got.header.Get("Content-Range"))
	}
	r.want(http.StatusRequestedRangeNotSatisfiable, r.blob(http.MethodGet, download, "", "Range: bytes=10-"))
	r.want(http.StatusPreconditionFailed, r.blob(http.MethodGet, download, "", `If-Match: "other"`))
	assert.Equal(t, githubtest.Traffic{BlobBytes: 12, BlobDownloads: 2}, r.Traffic())
}

func TestALargeBlobCrossesASocketWithOneCopyInMemory(t *testing.T) {
	const size = 32 << 20
	r := newClient(t, githubtest.Options{}).runAt("")
	web := httptest.NewServer(r.Server)
	defer web.Close()
	send := func(method, signed string, body io.Reader) (status int, received int64) {
		req, err := http.NewRequestWithContext(t.Context(), method, strings.Replace(signed, "https://results.example", web.URL, 1), body)
		require.NoError(t, err)
		res, err := web.Client().Do(req)
		require.NoError(t, err)
		defer res.Body.Close()
		received, err = io.Copy(io.Discard, res.Body)
		require.NoError(t, err)
		return res.StatusCode, received
	}
	upload := r.reserve("go").UploadURL
	status, _ := send(http.MethodPut, upload+"&comp=block&blockid=YQ==", io.MultiReader(strings.NewReader("of unknown length")))
	assert.Equal(t, http.StatusLengthRequired, status)

	content := strings.NewReader(strings.Repeat("x", size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	send(http.MethodPut, upload+"&comp=block&blockid=YQ==", content)
	r.putBlockList(upload, "YQ==")
	r.finalize("go", size)
	_, received := send(http.MethodGet, r.lookUp("go").DownloadURL, nil)
	runtime.ReadMemStats(&after)
	assert.EqualValues(t, size, received)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size*3/2))
}
