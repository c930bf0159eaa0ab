package store

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mebibyte = 1 << 20

// onDisk returns a store on a disk of that size, which holds nothing else.
func onDisk(t *testing.T, size, floor int64) *Store {
	t.Helper()
	s, err := Open(t.TempDir(), Limits{MaxSize: 1 << 40, MinFree: func() int64 { return floor }})
	require.NoError(t, err)
	s.room.freeDisk = func(dir string) (int64, error) { return size - totalSize(filesUnder(dir)), nil }
	return s
}

func write(t *testing.T, s *Store, key Key, size int64) *Writer {
	t.Helper()
	w, err := s.Create(key, size)
	require.NoError(t, err)
	_, err = w.Fill(bytes.NewReader(make([]byte, size)), 0, size)
	require.NoError(t, err)
	return w
}

func TestBytesCountAgainstTheDiskOnce(t *testing.T) {
	s := onDisk(t, 10*mebibyte, 2*mebibyte)
	require.NoError(t, write(t, s, "old", mebibyte).Commit(""))
	written := write(t, s, "written", 3*mebibyte)
	promised, err := s.Create("promised", 3*mebibyte)
	require.NoError(t, err)
	assert.FileExists(t, s.blobPath("old"))

	_, err = s.Create("too much", 3*mebibyte)
	require.ErrorIs(t, err, ErrNoRoom)
	promised.Abandon()
	written.Abandon()
	assert.Zero(t, s.room.reserved.Load())
	assert.Zero(t, s.room.unwritten.Load())
}

func TestTrimFreesALowDiskAndNoMore(t *testing.T) {
	s := onDisk(t, 10*mebibyte, 0)
	for _, key := range []Key{"a", "b", "c", "d"} {
		require.NoError(t, write(t, s, key, 2*mebibyte).Commit(""))
	}
	assert.Zero(t, s.Trim(mebibyte))
	assert.InDelta(t, 4*mebibyte, s.Trim(5*mebibyte), 1000)
	assert.Len(t, filesUnder(filepath.Join(s.dir, blobsDir)), 2)
}
