package discover_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/github/discover"
)

func newFile(t *testing.T, opts github.Options, path, ref string) *discover.File {
	t.Helper()
	f, err := discover.NewFile(opts, path, ref)
	require.NoError(t, err)
	return f
}

func fetch(t *testing.T, f *discover.File) string {
	t.Helper()
	content, err := f.Fetch(t.Context())
	require.NoError(t, err)
	defer clear(content) // which is the caller's to change
	return string(content)
}

func TestFileIsSentAgainOnlyWhenItChanges(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.PutFile("mona/fleet", "", "ci/pools.yml", []byte("one"))
		f := newFile(t, w.token(repoURL, githubtest.Grant{}), "ci/pools.yml", "")
		assert.Empty(t, w.answers())
		assert.Equal(t, "one", fetch(t, f))
		assert.Equal(t, "one", fetch(t, f))
		w.PutFile("mona/fleet", "", "ci/pools.yml", []byte("two"))
		assert.Equal(t, "two", fetch(t, f))
		assert.Equal(t, "two", fetch(t, f))
		assert.Equal(t, []int{200, 304, 200, 304}, w.answers())

		w.PutFile("mona/fleet", "", "ci/pools.yml", nil)
		_, err := f.Fetch(t.Context())
		require.ErrorContains(t, err, "no such file")
	})
}

func TestFileArrivesByteForByte(t *testing.T) {
	for name, c := range map[string]struct{ url, ref, stored, typed, content string }{
		"empty":             {repoURL, "", "p.yml", "p.yml", ""},
		"byte order mark":   {repoURL, "", "p.yml", "p.yml", "\uFEFFa: 1\r\n"},
		"exactly 1 MiB":     {repoURL, "", "p.yml", "p.yml", strings.Repeat("x", 1<<20)},
		"untidy path":       {repoURL, "", "ci/p.yml", " /./ci//p.yml\n", "x"},
		"URL syntax":        {repoURL, "fix/a&b#1+2", "é d/50%?#%2e.yml", "é d/50%?#%2e.yml", "x"},
		"Enterprise Server": {"git@git.example:Mona/Fleet.git", "v1", "p.yml", "p.yml", "x"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.PutFile("mona/fleet", "", c.stored, []byte("on the default branch"))
				w.PutFile("mona/fleet", c.ref, c.stored, []byte(c.content))
				assert.Equal(t, c.content, fetch(t, newFile(t, w.token(c.url, githubtest.Grant{}), c.typed, c.ref)))
			})
		})
	}
}

func TestUnreadableFileNamesTheRemedy(t *testing.T) {
	for name, c := range map[string]struct {
		path, ref string
		grant     githubtest.Grant
		fault     githubtest.Fault
		want      string
	}{
		"folder":        {path: "ci", want: `"ci" in https://github.com/mona/fleet: it is a folder: add the file's name to path`},
		"missing file":  {path: "ci/P.yml", want: "no such file on the default branch: push it there, or correct path"},
		"missing ref":   {path: "ci/p.yml", ref: "mian", want: `no branch, tag or commit "mian": correct ref`},
		"too large":     {path: "big", want: "over the limit of 1 MiB"},
		"no permission": {path: "ci/p.yml", grant: githubtest.Grant{NoContents: true}, want: `a fine-grained one the repository permission "Contents" (read)`},
		"hidden":        {path: "ci/p.yml", grant: githubtest.Grant{Scopes: []string{"acme"}}, want: "does not exist, or the credential cannot see it"},
		"bad token":     {path: "p", fault: githubtest.Fault{Status: 401}, want: "the token was rejected"},
		"huge":          {path: "p", fault: githubtest.Fault{Status: 403, Body: `{"message":"This API returns blobs up to 100 MB in size."}`}, want: "over the limit of 1 MiB"},
		"submodule":     {path: "p", fault: githubtest.Fault{Status: 200, Body: `{"type":"submodule"}`}, want: "set repo and path to the file itself"},
		"half answer":   {path: "p", fault: githubtest.Fault{Status: 200, Body: `{"type":"file","encoding":"base64","size":9}`}, want: "empty or incomplete"},
		"unasked 304":   {path: "p", fault: githubtest.Fault{Status: 304}, want: "GitHub answered 304"},
		"no answer":     {path: "p", fault: githubtest.Fault{Hang: true}, want: "no answer in time"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.PutFile("mona/fleet", "", "ci/p.yml", []byte("x"))
				w.PutFile("mona/fleet", "", "big", make([]byte, 1<<20+1))
				w.spoil(c.fault)
				f := newFile(t, w.token(repoURL, c.grant), c.path, c.ref)
				for range 2 { // the second may be conditional
					content, err := f.Fetch(t.Context())
					require.ErrorContains(t, err, c.want)
					assert.Nil(t, content)
				}
			})
		})
	}
}

func TestAppReadsOnceItIsGivenThePermission(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.PutFile("mona/fleet", "", "p.yml", []byte("x"))
		installations := map[int64]githubtest.Grant{7: {NoContents: true}}
		f := newFile(t, w.app(t, repoURL, installations), "p.yml", "")
		_, err := f.Fetch(t.Context())
		require.ErrorContains(t, err, `the App needs the repository permission "Contents" (read)`)
		installations[7] = githubtest.Grant{}
		assert.Equal(t, "x", fetch(t, f))
		time.Sleep(2 * time.Hour)
		assert.Equal(t, "x", fetch(t, f))
	})
}

func TestNothingIsSentWhileARateLimitLasts(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.PutFile("mona/fleet", "", "p.yml", []byte("x"))
		f := newFile(t, w.token(repoURL, githubtest.Grant{}), "p.yml", "")
		fetch(t, f)
		w.spoil(githubtest.Fault{Status: 403, Header: http.Header{"Retry-After": {"90"}}})
		for range 3 {
			_, err := f.Fetch(t.Context())
			require.ErrorIs(t, err, github.ErrThrottled)
			w.Intercept(nil)
			time.Sleep(30 * time.Second)
		}
		assert.Equal(t, "x", fetch(t, f))
		assert.Equal(t, []int{200, 403, 304}, w.answers())
	})
}

func TestBadOptionsAreRefusedAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		for _, path := range []string{"", "/", ".", "../../other/contents/p.yml"} {
			_, err := discover.NewFile(w.token(repoURL, githubtest.Grant{}), path, "")
			require.ErrorContains(t, err, "names no file")
		}
		_, err := discover.NewFile(w.token(ownerURL, githubtest.Grant{}), "p.yml", "")
		require.ErrorContains(t, err, "is not a repository")
		_, err = discover.NewRepositories(w.token(repoURL, githubtest.Grant{}))
		require.ErrorContains(t, err, "is not an owner")
		_, err = discover.NewRepositories(github.Options{URL: ownerURL})
		require.ErrorContains(t, err, "there is no credential")
	})
}
