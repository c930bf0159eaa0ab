package mirror_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/unixsocket"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/mirror/store"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// The sample is never changed. A new version of the format gets another.
func TestAFolderOfVersion1OpensWhole(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	report, err := mirror.Inspect(dir)
	require.NoError(t, err)
	require.Len(t, report.Repositories, 1)
	assert.Equal(t, "acme/app", report.Repositories[0].Name)
	assert.Equal(t, lifecycle.MirrorUse{Hits: 1, Misses: 2, ActionHits: 3, ActionMisses: 4, HitBytes: 5, MissBytes: 6, UploadBytes: 7}, report.Repositories[0].MirrorUse)

	const archive = "a made-up archive"
	files, err := store.Open(dir, store.Limits{MaxSize: mebibyte})
	require.NoError(t, err)
	blob, err := files.Get(store.KeyOf("https://storage.example/caches/1", `"0x1"`, int64(len(archive))))
	require.NoError(t, err)
	defer blob.Close()
	var got bytes.Buffer
	_, err = blob.CopyTo(t.Context(), &got, 0, int64(len(archive)))
	require.NoError(t, err)
	assert.Equal(t, archive, got.String())

	opened, err := mirror.Open(mirror.Options{Dir: dir, MaxSize: mebibyte})
	require.NoError(t, err)
	defer opened.Close()
	conn, err := unixsocket.Dial(t.Context(), filepath.Join(dir, "workers/linux-1/socket/mirror.sock"))
	require.NoError(t, err, "its worker is served again")
	assert.NoError(t, conn.Close())
}
