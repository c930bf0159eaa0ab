package diskspace

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestBlocksAreNotCountedInThePreferredSizeOfAWrite(t *testing.T) {
	assert.EqualValues(t, 40960, freeBytes(&unix.Statfs_t{Bavail: 10, Bfree: 20, Frsize: 4096, Bsize: 1 << 20}))
}

func TestAMissingFolderIsNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	_, err := Free(missing)
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, missing)
}
