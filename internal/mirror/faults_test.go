package mirror_test

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/mirror"
)

func TestADownloadGoesOnFromGitHubWhenTheMirrorStops(t *testing.T) {
	for _, start := range []int{0, 12345} {
		h := newHost(t)
		archive := content(1, 64*mebibyte) // more than the sockets hold
		j := h.newJob("worker", onMain)
		j.save("go", archive)
		h.awaitEntries(1)
		header := http.Header{}
		if start > 0 {
			header.Set("X-Ms-Range", "bytes=12345-")
		}
		response, err := j.send(http.DefaultClient, http.MethodGet, j.lookUp("go"), header, nil)
		require.NoError(t, err)
		first := make([]byte, mebibyte)
		_, err = io.ReadFull(response.Body, first)
		require.NoError(t, err)

		h.mirror.Close()
		rest, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assertSame(t, archive[start:], slices.Concat(first, rest))
		assert.Greater(t, h.github.Traffic().BlobBytes, int64(mebibyte), "the rest came from GitHub")
	}
}

func TestWithoutTheMirrorABlobComesInParallelRangesThatAreTriedAgain(t *testing.T) {
	h := newHost(t)
	archive := content(1, 41*mebibyte)
	h.hostedJob(onMain).save("go", archive)
	j := h.newJob("worker", onMain)
	link := j.lookUp("go")
	h.mirror.Close()
	// The first eight are answered only once all of them have been asked for, and each with a failure.
	var ranges atomic.Int32
	var together sync.WaitGroup
	together.Add(8)
	h.github.Intercept(func(call githubtest.Call) githubtest.Fault {
		if call.Request.Header.Get("Range") == "" || ranges.Add(1) > 8 {
			return githubtest.Fault{}
		}
		together.Done()
		together.Wait()
		return githubtest.Fault{Status: http.StatusServiceUnavailable}
	})
	_, got := j.do(http.MethodGet, link, nil, nil)
	assertSame(t, archive, got)
}

func TestStatusSaysThatTheManagerCannotReachGitHub(t *testing.T) {
	h := newHost(t, func(o *mirror.Options) {
		o.Transport = &http.Transport{Proxy: func(*http.Request) (*url.URL, error) { return nil, errors.New("Forbidden") }}
	})
	j := h.newJob("worker", onMain)
	archive := content(1, 1000)
	j.save("go", archive)
	assertSame(t, archive, j.restore("go"))
	require.Len(t, h.mirror.Warnings(), 1)
	assert.Contains(t, h.mirror.Warnings()[0], "got no answer from the cache service")
}

func TestASaveGoesOnToGitHubWhenTheMirrorStops(t *testing.T) {
	for stopAt := range int32(5) { // at each of four blocks, and at their list
		h := newHost(t)
		j := h.newJob("worker", onMain)
		var puts atomic.Int32
		h.github.Intercept(func(call githubtest.Call) githubtest.Fault {
			if call.Op == githubtest.OpPutBlob && puts.Add(1) == stopAt+1 {
				h.mirror.Close()
			}
			return githubtest.Fault{}
		})
		archive := content(1, 3*mebibyte+5)
		j.save("go", archive)
		assert.EqualValues(t, 6, puts.Load(), "one request was sent again")

		h.start()
		assertSame(t, archive, j.restore("go"))
	}
}

func TestAStalledFetchDoesNotStallTheStep(t *testing.T) {
	h := newHost(t)
	archive := content(1, 9*mebibyte)
	h.hostedJob(onMain).save("go", archive)
	var once sync.Once
	h.github.Intercept(func(call githubtest.Call) (fault githubtest.Fault) {
		if call.Request.Header.Get("Range") == "bytes=8388608-9437183" {
			once.Do(func() { fault.Hang = true })
		}
		return fault
	})
	assertSame(t, archive, h.newJob("worker", onMain).restore("go"))
}

func TestARangeThatFailsIsFetchedAgain(t *testing.T) {
	h := newHost(t)
	archive := content(1, 9*mebibyte)
	h.hostedJob(onMain).save("go", archive)
	var failures atomic.Int32
	h.github.Intercept(func(call githubtest.Call) (fault githubtest.Fault) {
		if call.Request.Header.Get("Range") == "bytes=8388608-9437183" && failures.Add(1) <= 2 {
			fault.Status = http.StatusServiceUnavailable
		}
		return fault
	})
	assertSame(t, archive, h.newJob("worker", onMain).restore("go"))
	h.awaitEntries(1)
	assert.EqualValues(t, len(archive)+1, h.github.Traffic().BlobBytes)
}

func TestDamageIsFoundBeforeAJobGetsWrongBytes(t *testing.T) {
	const size = mebibyte + 100
	flip := func(offset int) func([]byte) []byte {
		return func(file []byte) []byte {
			file[(offset+len(file))%len(file)] ^= 1
			return file
		}
	}
	for name, damage := range map[string]func([]byte) []byte{
		"the first byte":    flip(0),
		"a byte in between": flip(700_000),
		"the last byte":     flip(size - 1),
		"a checksum":        flip(size + 9),
		"the label":         flip(-60),
		"the label's size":  flip(-1),
		"cut short":         func(file []byte) []byte { return file[:size/2] },
		"emptied":           func([]byte) []byte { return nil },
		"zeroed by a crash": func(file []byte) []byte { return append(make([]byte, size), file[size:]...) },
	} {
		t.Log(name)
		h := newHost(t)
		j := h.newJob("worker", onMain)
		archive := content(1, size)
		j.save("go", archive)
		h.awaitEntries(1)
		path := h.blobFiles()[0]
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, damage(file), 0o600))

		assertSame(t, archive, j.restore("go"))
		assertSame(t, archive, j.restore("go"))
		h.awaitEntries(1)
		before := h.github.Traffic().BlobBytes
		assertSame(t, archive, j.restore("go"))
		assert.EqualValues(t, 1, h.github.Traffic().BlobBytes-before, "the copy is whole again")
	}
}

func TestAMirrorWhoseFolderIsDeletedMakesItAgain(t *testing.T) {
	h := newHost(t)
	earlier := h.newJob("earlier", onMain)
	require.NoError(t, os.RemoveAll(h.options.Dir))
	archive := content(1, 1000)
	earlier.save("go", archive)

	assertSame(t, archive, h.newJob("later", onMain).restore("go"))
	h.awaitEntries(1)
	assert.FileExists(t, filepath.Join(h.options.Dir, "format.json"))
}

func TestAFileAmongTheWorkersFoldersIsRemovedWithNoWarning(t *testing.T) {
	h := newHost(t)
	h.mirror.Close()
	left := filepath.Join(mirror.WorkersDir(h.options.Dir), ".probe1")
	require.NoError(t, os.WriteFile(left, nil, 0o600))
	h.start()
	h.mirror.Close()
	assert.NoFileExists(t, left)
	assert.NotContains(t, h.log.String(), "WARN")
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "format.json"), []byte(`{"version": 2}`), 0o600))
	_, err := mirror.Open(mirror.Options{Dir: dir, MaxSize: mebibyte})
	require.ErrorContains(t, err, "has format 2")
	_, err = mirror.Clear(dir)
	require.ErrorContains(t, err, "has format 2")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}
