package githubtest_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

const twirp = "https://results.example/twirp/github.actions.results.api.v1."

// A run calls the results service with one runtime token.
type run struct {
	client
	token string
}

func (c client) run(g githubtest.RuntimeGrant) run { return run{c, c.RuntimeToken(g)} }

func (c client) runAt(ref string) run {
	return c.run(githubtest.RuntimeGrant{Repository: "acme/app", Ref: ref})
}

// A result has every field that any reply of the results service has.
type result struct {
	status int

	OK            bool
	Code, Message string
	UploadURL     string `json:"signed_upload_url"`
	DownloadURL   string `json:"signed_download_url"`
	SignedURL     string `json:"signed_url"`
	MatchedKey    string `json:"matched_key"`
	EntryID       string `json:"entry_id"`
	Artifacts     []struct{ Name, Size string }
}

type fields map[string]any

func (r run) post(method, contentType, body string) answer {
	req := r.request(r.Context(), http.MethodPost, twirp+method, "Bearer "+r.token, body)
	req.Header.Set("Content-Type", contentType)
	return r.send(req)
}

func (r run) twirp(method string, request fields) result {
	body, err := json.Marshal(request)
	require.NoError(r, err)
	a := r.post(method, "application/json", string(body))
	res := result{status: a.code}
	require.NoError(r, json.Unmarshal([]byte(a.raw), &res))
	return res
}

func (r run) reserve(key string) result {
	return r.twirp("CacheService/CreateCacheEntry", fields{"key": key, "version": "v1"})
}

func (r run) finalize(key string, size int) result {
	return r.twirp("CacheService/FinalizeCacheEntryUpload", fields{"key": key, "version": "v1", "size_bytes": size})
}

func (r run) lookUp(key string, restoreKeys ...string) result {
	return r.twirp("CacheService/GetCacheEntryDownloadURL", fields{"key": key, "version": "v1", "restore_keys": restoreKeys})
}

func (r run) save(key, content string) {
	r.Helper()
	r.want(http.StatusCreated, r.putBlob(r.reserve(key).UploadURL, content))
	require.True(r, r.finalize(key, len(content)).OK)
}

// restore returns the content that a lookup finds. Empty means a miss.
func (r run) restore(key string, restoreKeys ...string) string {
	r.Helper()
	found := r.lookUp(key, restoreKeys...)
	require.Equal(r, http.StatusOK, found.status)
	if !found.OK {
		return ""
	}
	return r.want(http.StatusOK, r.blob(http.MethodGet, found.DownloadURL, "")).raw
}

func readAll(tb testing.TB, r io.Reader) string {
	tb.Helper()
	content, err := io.ReadAll(r)
	require.NoError(tb, err)
	return string(content)
}

func TestEachKeyMatchesExactlyAndThenAsAPrefixOfTheNewestEntry(t *testing.T) {
	r := newClient(t, githubtest.Options{}).runAt("")
	for _, key := range []string{"go", "go-b", "go-a", "npm-1"} {
		r.save(key, key)
	}
	for keys, want := range map[string]string{"go": "go", "go-": "go-a", "go-c": "", "GO": "", "pip go-b go": "go-b", "npm go": "npm-1"} {
		list := strings.Fields(keys)
		assert.Equal(t, want, r.restore(list[0], list[1:]...), keys)
		assert.Equal(t, want, r.lookUp(list[0], list[1:]...).MatchedKey, keys)
	}
	assert.False(t, r.twirp("CacheService/GetCacheEntryDownloadURL", fields{"key": "go", "version": "v2"}).OK)
}

func TestALookupTriesItsOwnRefThenTheBaseThenTheDefaultBranch(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	pull := c.run(githubtest.RuntimeGrant{Repository: "Acme/App", Ref: "refs/pull/7/merge", BaseRef: "refs/heads/next"})
	c.runAt("refs/heads/other").save("go", "other branch")
	c.run(githubtest.RuntimeGrant{Repository: "acme/web"}).save("go", "other repository")
	assert.Empty(t, pull.restore("go"))

	c.runAt("").save("go", "default")
	assert.Equal(t, "default", pull.restore("go"))
	c.runAt("refs/heads/next").save("go", "base")
	assert.Equal(t, "base", pull.restore("go"))
	pull.save("go-1", "own")
	assert.Equal(t, "own", pull.restore("go"), "a prefix at its own ref comes before an exact key at another")
	assert.Empty(t, c.runAt("refs/heads/next").restore("go-1"))
}

func TestAnEntryIsFoundOnlyOnceItIsWholeAndThenNeverChanges(t *testing.T) {
	r := newClient(t, githubtest.Options{}).runAt("")
	assert.Equal(t, "not_found", r.finalize("go", 3).Code)
	upload := r.reserve("go").UploadURL
	assert.Equal(t, result{status: http.StatusConflict, Code: "already_exists"}, r.reserve("go"))
	assert.False(t, r.finalize("go", 0).OK)
	r.putBlob(upload, "abc")
	assert.False(t, r.finalize("go", 4).OK)
	assert.Empty(t, r.restore("go"))

	assert.NotEmpty(t, r.twirp("CacheService/FinalizeCacheEntryUpload", fields{"key": "go", "version": "v1", "size_bytes": "3"}).EntryID)
	r.want(http.StatusConflict, r.putBlob(upload, "xyz"))
	assert.Equal(t, "already_exists", r.reserve("go").Code)
	assert.Equal(t, "abc", r.restore("go"))
}

func TestADeletedEntryIsGoneAndCanBeSavedAgain(t *testing.T) {
	r := newClient(t, githubtest.Options{}).runAt("")
	r.save("go", "old")
	download := r.lookUp("go").DownloadURL
	assert.False(t, r.DeleteCacheEntry("acme/web", "go"))
	assert.True(t, r.DeleteCacheEntry("acme/app", "go"))
	assert.Empty(t, r.restore("go"))
	_, found := r.CacheEntry("acme/app", "go")
	assert.False(t, found)

	r.save("go", "new")
	r.want(http.StatusNotFound, r.blob(http.MethodGet, download, ""))
	assert.Equal(t, "new", r.restore("go"))
	content, found := r.CacheEntry("acme/app", "go")
	require.True(t, found)
	assert.Equal(t, "new", readAll(t, content))
}

func TestAReadOnlyTokenRestoresButCannotSave(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	writer := c.runAt("")
	writer.save("go", "abc")
	c.putBlob(writer.reserve("npm").UploadURL, "abc")

	reader := c.run(githubtest.RuntimeGrant{Repository: "acme/app", ReadOnly: true})
	assert.Equal(t, "abc", reader.restore("go"))
	for _, refusal := range []result{reader.reserve("pip"), reader.finalize("npm", 3)} {
		assert.Equal(t, result{status: http.StatusOK, Message: "cache write denied: the token is read-only"}, refusal)
	}
}

func TestKeysOverTheLimitsAreRefused(t *testing.T) {
	r := newClient(t, githubtest.Options{}).runAt("")
	nine := strings.Fields("1 2 3 4 5 6 7 8 9")
	assert.Equal(t, http.StatusOK, r.lookUp(strings.Repeat("é", 512), nine...).status)
	for _, refusal := range []result{r.lookUp("go", append(nine, "10")...), r.lookUp("go", "a,b"), r.reserve(strings.Repeat("k", 513)), r.reserve("")} {
		assert.Equal(t, result{status: http.StatusBadRequest, Code: "invalid_argument"}, refusal)
	}
	assert.Equal(t, "bad_route", r.twirp("CacheService/Other", nil).Code)
	r.want(http.StatusBadRequest, r.post("CacheService/CreateCacheEntry", "application/json", "{"))
	r.want(http.StatusBadRequest, r.post("CacheService/CreateCacheEntry", "application/protobuf", "\x12\x05go"))
}

func TestTheCacheSpeaksProtobuf(t *testing.T) {
	r := newClient(t, githubtest.Options{}).runAt("")
	// call returns what follows "ok: true".
	call := func(method, request string) []byte {
		a := r.want(http.StatusOK, r.post("CacheService/"+method, "application/protobuf", request))
		require.Equal(t, "application/protobuf", a.header.Get("Content-Type"))
		rest, ok := strings.CutPrefix(a.raw, "\x08\x01")
		require.True(t, ok, "%q", a.raw)
		return []byte(rest)
	}
	const lookup = "\x12\x03pip" + "\x1a\x03npm" + "\x1a\x01g" + "\x22\x02v1"
	assert.Empty(t, r.want(http.StatusOK, r.post("CacheService/GetCacheEntryDownloadURL", "application/protobuf", lookup)).raw)

	created := call("CreateCacheEntry", "\x0a\x00"+"\x12\x02go"+"\x1a\x02v1")
	require.EqualValues(t, 0x12, created[0])
	upload, _ := protowire.ConsumeString(created[1:])
	r.putBlob(upload, "abc")
	assert.EqualValues(t, 0x10, call("FinalizeCacheEntryUpload", "\x12\x02go"+"\x18\x03"+"\x22\x02v1")[0])

	found := call("GetCacheEntryDownloadURL", lookup)
	download, size := protowire.ConsumeString(found[1:])
	assert.Equal(t, "\x1a\x02go", string(found[1+size:]))
	assert.Equal(t, "abc", r.blob(http.MethodGet, download, "").raw)
}

func TestARuntimeTokenHasTheClaimsThatClientsRead(t *testing.T) {
	token := githubtest.New(githubtest.Options{}).RuntimeToken(githubtest.RuntimeGrant{Repository: "acme/app", Ref: "refs/heads/fix"})
	claims := jwt.MapClaims{}
	_, _, err := jwt.NewParser().ParseUnverified(token, claims)
	require.NoError(t, err)
	assert.JSONEq(t, `[{"Scope": "refs/heads/fix", "Permission": 3}, {"Scope": "refs/heads/main", "Permission": 1}]`, claims["ac"].(string))
	assert.Regexp(t, `^Actions\.Results:[-0-9a-f]{36}:[-0-9a-f]{36}$`, claims["scp"])
	assert.Less(t, claims["nbf"], claims["exp"])
}

func TestTokensSignedURLsAndReservationsExpire(t *testing.T) {
	simulate(t, githubtest.Options{SignedURLTTL: time.Minute}, func(c client) {
		r := c.runAt("")
		r.save("go", "abc")
		download := r.lookUp("go").DownloadURL
		upload := r.reserve("npm").UploadURL
		time.Sleep(time.Minute + time.Second)
		c.want(http.StatusForbidden, c.blob(http.MethodGet, download, ""))
		c.want(http.StatusForbidden, c.putBlob(upload, "abc"))
		assert.True(c, r.reserve("npm").OK)
		assert.Equal(c, "abc", r.restore("go"))

		time.Sleep(7 * time.Hour)
		foreign := githubtest.New(githubtest.Options{}).RuntimeToken(githubtest.RuntimeGrant{Repository: "acme/app"})
		for _, token := range []string{r.token, foreign, c.Token(), ""} {
			assert.Equal(c, result{status: http.StatusUnauthorized, Code: "unauthenticated"}, run{c, token}.lookUp("go"))
		}
	})
}

func TestAnArtifactBelongsToItsRun(t *testing.T) {
	const digest = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	c := newClient(t, githubtest.Options{})
	r := c.runAt("")
	named := fields{"name": "report"}
	c.putBlob(r.twirp("ArtifactService/CreateArtifact", named).UploadURL, "abc")
	assert.False(t, r.twirp("ArtifactService/FinalizeArtifact", fields{"name": "report", "size": "4"}).OK)
	assert.False(t, r.twirp("ArtifactService/FinalizeArtifact", fields{"name": "report", "hash": "sha256:00"}).OK)
	assert.Empty(t, r.twirp("ArtifactService/ListArtifacts", nil).Artifacts)
	assert.True(t, r.twirp("ArtifactService/FinalizeArtifact", fields{"name": "report", "size": "3", "hash": digest}).OK)
	assert.Equal(t, "already_exists", r.twirp("ArtifactService/CreateArtifact", named).Code)

	assert.Equal(t, []struct{ Name, Size string }{{"report", "3"}}, r.twirp("ArtifactService/ListArtifacts", nil).Artifacts)
	assert.Empty(t, r.twirp("ArtifactService/ListArtifacts", fields{"name_filter": "other"}).Artifacts)
	assert.Equal(t, "permission_denied", r.twirp("ArtifactService/ListArtifacts", fields{"workflow_run_backend_id": "other"}).Code)
	assert.Equal(t, "not_found", c.runAt("").twirp("ArtifactService/GetSignedArtifactURL", named).Code)
	download := r.twirp("ArtifactService/GetSignedArtifactURL", named).SignedURL
	assert.Equal(t, "abc", c.blob(http.MethodGet, download, "").raw)
	content, found := c.Artifact("acme/app", "report")
	require.True(t, found)
	assert.Equal(t, "abc", readAll(t, content))

	assert.True(t, r.twirp("ArtifactService/DeleteArtifact", named).OK)
	c.want(http.StatusNotFound, c.blob(http.MethodGet, download, ""))
}
