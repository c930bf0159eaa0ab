package mirror_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	actionscache "github.com/tonistiigi/go-actions-cache"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestASaveGoesToGitHubAndIsRestoredFromTheCopy(t *testing.T) {
	for _, size := range []int{1, 64 << 10, mebibyte, 3*mebibyte + 17} {
		h := newHost(t)
		archive := content(1, size)
		first := h.newJob("first", onMain)
		first.save("go-1", archive)
		first.awaitUse(lifecycle.MirrorUse{UploadBytes: int64(size)})

		second := h.newJob("second", onMain)
		assertSame(t, archive, second.restore("go-2", "go-"))
		second.awaitUse(lifecycle.MirrorUse{Hits: 1, HitBytes: int64(size)})
		assert.EqualValues(t, 1, h.github.Traffic().BlobBytes, "only the byte that asks GitHub")
		assertSame(t, archive, h.hostedJob(onMain).restore("go-1"))
	}
}

func TestAnEntryFromAHostedRunnerIsFetchedOnceAndSurvivesARestart(t *testing.T) {
	h := newHost(t)
	archive := content(1, 20*mebibyte)
	h.hostedJob(onMain).save("go", archive)
	first := h.newJob("first", onMain)
	assertSame(t, archive, first.restore("go"))
	first.awaitUse(lifecycle.MirrorUse{Misses: 1, MissBytes: 20 * mebibyte})
	h.awaitEntries(1)

	second := h.newJob("second", onMain)
	h.mirror.Close()
	h.start()
	assertSame(t, archive, second.restore("go"))
	second.awaitUse(lifecycle.MirrorUse{Hits: 1, HitBytes: 20 * mebibyte})
	assert.EqualValues(t, 20*mebibyte+2, h.github.Traffic().BlobBytes)
}

func TestJobsThatMissTogetherShareOneDownload(t *testing.T) {
	const jobs = 8
	h := newHost(t)
	archive := content(1, 9*mebibyte)
	h.hostedJob(onMain).save("go", archive)
	// No range is sent until every job has asked.
	var asked sync.WaitGroup
	asked.Add(jobs)
	h.github.Intercept(func(call githubtest.Call) githubtest.Fault {
		if call.Op == githubtest.OpGetBlob && call.Request.Header.Get("Range") == "bytes=0-0" {
			asked.Done()
		}
		if call.Op == githubtest.OpGetBlob {
			asked.Wait()
		}
		return githubtest.Fault{}
	})

	var links []string
	for i := range jobs {
		links = append(links, h.newJob(fmt.Sprint("worker-", i), onMain).lookUp("go"))
	}
	var restores sync.WaitGroup
	for _, link := range links {
		restores.Go(func() {
			_, got := h.hostedJob(onMain).do(http.MethodGet, link, nil, nil)
			assertSame(t, archive, got)
		})
	}
	restores.Wait()
	assert.EqualValues(t, len(archive)+jobs, h.github.Traffic().BlobBytes)
}

func TestRangesAreServedAsAzureDoes(t *testing.T) {
	h := newHost(t)
	archive := content(1, 300_000)
	j := h.newJob("worker", onMain)
	j.save("go", archive)
	link := j.lookUp("go")
	for _, c := range []struct {
		header http.Header
		status int
		want   []byte
	}{
		{http.Header{"Range": {"bytes=0-0"}}, http.StatusPartialContent, archive[:1]},
		{http.Header{"Range": {"bytes=65535-262145"}}, http.StatusPartialContent, archive[65535:262146]},
		{http.Header{"Range": {"bytes=299999-400000"}}, http.StatusPartialContent, archive[299999:]},
		{http.Header{"X-Ms-Range": {"bytes=70000-"}, "Range": {"bytes=0-0"}}, http.StatusPartialContent, archive[70000:]},
		{http.Header{"Range": {"bytes=300000-"}}, http.StatusRequestedRangeNotSatisfiable, nil},
		{http.Header{"If-Match": {`"another"`}}, http.StatusPreconditionFailed, nil},
	} {
		status, got := j.do(http.MethodGet, link, c.header, nil)
		assert.Equal(t, c.status, status, c.header)
		if c.want != nil {
			assertSame(t, c.want, got)
		}
	}
	assert.EqualValues(t, 1, j.use().Hits, "a link counts once")
}

func TestBlocksAreJoinedInTheListsOrder(t *testing.T) {
	h := newHost(t)
	j := h.newJob("worker", onMain)
	a, b, stale := content(1, 100_000), content(2, 70_001), content(3, 5)
	link := j.reserve("go")
	block := func(id string) string { return link + "&comp=block&blockid=" + url.QueryEscape(id) }
	j.put(block("Yi8+"), stale)
	j.put(block("Yi8+"), b)
	j.put(block("Yy8="), stale)
	j.put(block("YS8="), a)
	j.put(link+"&comp=blocklist", []byte(`<?xml version="1.0"?><BlockList><Latest>YS8=</Latest><Latest>Yi8+</Latest></BlockList>`))
	j.finalize("go", len(a)+len(b))

	assertSame(t, slices.Concat(a, b), j.restore("go"))
	assert.EqualValues(t, 1, h.github.Traffic().BlobBytes)
}

func TestBuildKitsIndexIsAlwaysTheNewest(t *testing.T) {
	h := newHost(t)
	for i := range 3 {
		j := h.newJob(fmt.Sprint("worker-", i), onMain)
		require.NoError(t, j.buildKit().SaveMutable(t.Context(), "index", time.Minute, func(old *actionscache.Entry) (actionscache.Blob, error) {
			var index bytes.Buffer
			if old != nil {
				require.NoError(t, old.WriteTo(t.Context(), &index))
			}
			return actionscache.NewBlob(fmt.Append(index.Bytes(), i)), nil
		}))
	}
	last := h.newJob("last", onMain)
	assert.Equal(t, "012", string(last.restore("index#")))
	assert.ErrorIs(t, last.buildKit().Save(t.Context(), "index#1", actionscache.NewBlob([]byte("again"))), os.ErrExist)
}

// protobufCall sends a key and a version in the fields that a method has for them, and returns the answer's URL.
func (j job) protobufCall(method string, versionField protowire.Number) string {
	message := protowire.AppendString(protowire.AppendTag(nil, 2, protowire.BytesType), "sccache/a/b")
	message = protowire.AppendString(protowire.AppendTag(message, versionField, protowire.BytesType), buildKitVersion)
	status, answer := j.do(http.MethodPost, j.url+cacheService+method, j.callHeader("application/protobuf"), message)
	require.Equal(j, http.StatusOK, status, string(answer))
	var signed string
	for len(answer) > 0 {
		number, _, length := protowire.ConsumeField(answer)
		require.Positive(j, length)
		if number == 2 {
			signed, _ = protowire.ConsumeString(answer[1:])
		}
		answer = answer[length:]
	}
	return signed
}

func TestSccachesProtobufIsServed(t *testing.T) {
	h := newHost(t)
	j := h.newJob("worker", onMain)
	object := content(1, 5000)
	assert.Empty(t, j.protobufCall("GetCacheEntryDownloadURL", 4))
	j.put(j.protobufCall("CreateCacheEntry", 3), object)
	j.finalize("sccache/a/b", len(object))

	link := j.protobufCall("GetCacheEntryDownloadURL", 4)
	assert.Regexp(t, `^`+j.url+`/\w+/\w+\?.`, link, "sccache needs two segments and a query")
	_, got := j.do(http.MethodGet, link, nil, nil)
	assertSame(t, object, got)
	assert.EqualValues(t, 1, h.github.Traffic().BlobBytes)
}

func TestTheLeastRecentlyUsedCopyGoesFirst(t *testing.T) {
	h := newHost(t, func(o *mirror.Options) { o.MaxSize = 3*mebibyte + mebibyte/2 })
	j := h.newJob("worker", onMain)
	for i, key := range []string{"a", "b", "c", "d"} {
		h.hostedJob(onMain).save(key, content(byte(i), mebibyte))
	}
	for i, key := range []string{"a", "b", "c"} {
		j.restore(key)
		h.awaitEntries(int64(i + 1))
	}
	j.restore("a")
	j.restore("d")
	h.awaitEntries(3)

	before := h.github.Traffic().BlobBytes
	for _, key := range []string{"a", "c", "d"} {
		j.restore(key)
	}
	assert.EqualValues(t, 3, h.github.Traffic().BlobBytes-before)
	assert.LessOrEqual(t, h.mirror.Size(), h.options.MaxSize)
}

func TestWhatDoesNotFitGoesStraightToGitHubAndStatusSaysWhy(t *testing.T) {
	var floor atomic.Int64
	h := newHost(t, func(o *mirror.Options) {
		o.MaxSize = 4 * mebibyte
		o.MinFreeDisk = floor.Load
	})
	j := h.newJob("worker", onMain)
	h.newJob("earlier", onMain).save("kept", content(1, 1000))
	h.awaitEntries(1)

	large := content(2, 3*mebibyte)
	j.save("large", large)
	assertSame(t, large, j.restore("large"))
	floor.Store(1 << 60)
	small := content(3, 1000)
	h.newJob("later", onMain).save("small", small)
	assertSame(t, small, j.restore("small"))

	assert.Equal(t, []string{
		"the mirror did not keep a cache, because it is larger than half of mirror.max_size",
		"the mirror did not keep a cache, because there is no room within mirror.max_size and min_free_disk",
	}, h.mirror.Warnings())
	assert.Len(t, h.blobFiles(), 1, "nothing is evicted in vain")
}

func TestTheReportIsByRepositoryAndClearingLosesNoJobAnything(t *testing.T) {
	h := newHost(t)
	archive := content(1, 1000)
	app := h.newJob("one", onMain)
	app.save("go", archive)
	app.restore("go")
	app.awaitUse(lifecycle.MirrorUse{Hits: 1, HitBytes: 1000, UploadBytes: 1000})
	h.newJob("two", githubtest.RuntimeGrant{Repository: "acme/site"}).save("npm", content(2, 5000))
	h.awaitEntries(2)
	h.mirror.Close()
	h.start()

	report, err := mirror.Inspect(h.options.Dir)
	require.NoError(t, err)
	require.Len(t, report.Repositories, 2)
	assert.Equal(t, "acme/app", report.Repositories[0].Name)
	assert.Equal(t, app.use(), report.Repositories[0].MirrorUse)
	assert.InDelta(t, 5000, report.Repositories[1].Size, 200)

	freed, err := mirror.Clear(h.options.Dir)
	require.NoError(t, err)
	assert.Equal(t, report.Size, freed)
	report, err = mirror.Inspect(h.options.Dir)
	require.NoError(t, err)
	assert.Zero(t, report)
	assertSame(t, archive, app.restore("go"))
}
