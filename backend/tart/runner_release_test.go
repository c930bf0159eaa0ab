package tart_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/faketart"
	"github.com/pitcrew/pitcrew/profile"
)

// release serves one whose run.sh prints its version, and counts the requests.
// Its notes, and the asset's digest, have the checksum in place of SUM.
func (m *mac) release(platform, version, notes, digest string) *atomic.Int32 {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	script := "#!/bin/sh\necho " + version + "\n"
	require.NoError(m.t, files.WriteHeader(&tar.Header{Name: "./run.sh", Mode: 0o755, Size: int64(len(script))}))
	_, err := files.Write([]byte(script))
	require.NoError(m.t, err)
	require.NoError(m.t, files.Close())
	require.NoError(m.t, zipped.Close())
	sum := strings.NewReplacer("SUM", fmt.Sprintf("%x", sha256.Sum256(packed.Bytes())))

	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/latest":
			fmt.Fprintf(w, `{"tag_name": "v%s", "body": %q, "assets": [{"name": "actions-runner-osx-x64-%[1]s.tar.gz"},
				{"name": "actions-runner-%[3]s-%[1]s.tar.gz", "browser_download_url": "http://%[4]s/archive", "digest": %[5]q}]}`,
				version, sum.Replace(notes), platform, r.Host, sum.Replace(digest))
		case "/archive":
			_, _ = w.Write(packed.Bytes())
		default:
			http.Error(w, "rate limit", http.StatusForbidden)
		}
	}))
	m.t.Cleanup(server.Close)
	m.options.ReleaseURL, m.options.HTTPClient = server.URL+"/latest", server.Client()
	return requests
}

func noted(platform, sum string) string {
	return fmt.Sprintf("- runner <!-- BEGIN SHA %s -->%s<!-- END SHA %[1]s -->\n", platform, sum)
}

func TestAnImageWithNoRunnerGetsTheCurrentRelease(t *testing.T) {
	t.Parallel()
	m := newMac(t, faketart.Image{})
	version := func() []string {
		m.launch(m.prepared("w", profile.Spec{}), "config")
		defer func() { require.NoError(t, m.open().Destroy(t.Context(), "w")) }()
		return m.output()
	}
	age := func() {
		require.NoError(t, os.Chtimes(filepath.Join(m.Home, "pitcrew", "runners", "osx-arm64.tar.gz"), time.Time{}, time.Now().Add(-2*time.Hour)))
	}

	requests := m.release("osx-arm64", "2.340.0", noted("osx-x64", strings.Repeat("0", 64))+noted("osx-arm64", "SUM"), "")
	assert.Equal(t, []string{"2.340.0"}, version())
	assert.Equal(t, []string{"2.340.0"}, version())
	assert.EqualValues(t, 2, requests.Load(), "the second worker asks nothing")
	age()
	assert.Equal(t, []string{"2.340.0"}, version())
	assert.EqualValues(t, 3, requests.Load(), "the same release is not fetched again")

	m.release("osx-arm64", "2.341.0", "", "sha256:SUM")
	age()
	assert.Equal(t, []string{"2.341.0"}, version())
	m.options.ReleaseURL += "/refused"
	age()
	assert.Equal(t, []string{"2.341.0"}, version(), "the last one serves while GitHub does not")
}

func TestARunnerThatCannotBeCheckedIsNotInstalled(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct{ platform, notes, path string }{
		"damaged or altered":                               {"linux-arm64", noted("linux-arm64", strings.Repeat("0", 64)), ""},
		"publishes no SHA-256":                             {"linux-arm64", "", ""},
		"has no actions-runner-linux-arm64-2.340.0.tar.gz": {"linux-x64", "", ""},
		"answered 403 Forbidden":                           {"linux-arm64", "", "/refused"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			m := newMac(t, faketart.Image{OS: faketart.Linux})
			m.release(c.platform, "2.340.0", c.notes, "")
			m.options.ReleaseURL += c.path
			require.ErrorContains(t, m.open().Prepare(t.Context(), m.request("w", profile.Spec{})), want)
			vm, _ := m.vm("w")
			assert.NoDirExists(t, filepath.Join(m.GuestHome(vm), "actions-runner"))
			cached, err := os.ReadDir(filepath.Join(m.Home, "pitcrew", "runners"))
			require.NoError(t, err)
			assert.Empty(t, cached)
		})
	}
}
