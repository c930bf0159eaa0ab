package mirror

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/internal/mirror/store"
)

const (
	// A blob is fetched in ranges of this size, that many at a time, as the cache action does from GitHub's storage.
	rangeSize      = 128 * store.BlockSize
	parallelRanges = 8
	// rangeTimeout ends a try that has stalled. A step does not wait that long: its relay goes to GitHub.
	rangeTimeout = time.Minute
	// rangeTries is how many tries in a row may bring nothing.
	rangeTries = 3
	// maxFetches is how many blobs one worker may have fetched at a time.
	maxFetches = 8
)

var (
	errTooManyFetches = errors.New("this worker is fetching too many blobs at once")
	errWrongRange     = errors.New("GitHub's storage did not send the range and version that were asked for")
)

// startFetch begins a copy of a blob. It goes on if the worker ends, as other jobs may be reading it.
func (w *worker) startFetch(l *link, key store.Key, v version) error {
	select {
	case w.fetches <- struct{}{}:
	default:
		return errTooManyFetches
	}
	blob, err := w.createBlob(key, v.size)
	if err != nil {
		<-w.fetches
		return err
	}
	w.fillInBackground(blob, func(ctx context.Context) error {
		defer func() { <-w.fetches }()
		return w.fetch(ctx, l, v, blob)
	})
	return nil
}

// fillInBackground keeps a blob if fill succeeds, and otherwise drops it.
func (w *worker) fillInBackground(blob *store.Writer, fill func(context.Context) error) {
	m := w.mirror
	task := func() {
		err := fill(m.life)
		if err == nil {
			err = blob.Commit(w.repositoryOrScope())
		} else {
			blob.Abandon()
		}
		m.warnNotKept(err)
	}
	if !m.spawn(task) {
		task() // it ends at once, and cleans up
	}
}

func (w *worker) createBlob(key store.Key, size int64) (*store.Writer, error) {
	blob, err := w.mirror.store.Create(key, size)
	w.mirror.warnNotKept(err)
	return blob, err
}

// fetch begins the ranges in order, so that a step can read the blob while it comes.
func (w *worker) fetch(ctx context.Context, l *link, v version, blob *store.Writer) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRanges)
	for start := int64(0); start < v.size; start += rangeSize {
		part := byteRange{start, min(start+rangeSize, v.size)}
		group.Go(func() error { return w.fetchRange(ctx, l, v, blob, part) })
	}
	return group.Wait()
}

// fetchRange tries again from where a try ended.
func (w *worker) fetchRange(ctx context.Context, l *link, v version, blob *store.Writer, part byteRange) error {
	for fruitless := 0; ; {
		reached, err := w.tryRange(ctx, l, v, blob, part)
		fruitless++
		if reached > part.start {
			fruitless = 0
		}
		if err == nil || ctx.Err() != nil || fruitless == rangeTries {
			return err
		}
		part.start = reached
	}
}

func (w *worker) tryRange(ctx context.Context, l *link, v version, blob *store.Writer, part byteRange) (reached int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, rangeTimeout)
	defer cancel()
	response, err := w.getRange(ctx, l, part, v.etag)
	if err != nil {
		return part.start, err
	}
	defer response.Body.Close()
	isThePart := response.StatusCode == http.StatusPartialContent && response.Header.Get("Content-Range") == part.contentRange(v.size)
	if !isThePart || response.Header.Get("ETag") != v.etag {
		return part.start, errWrongRange
	}
	return blob.Fill(response.Body, part.start, part.end)
}
