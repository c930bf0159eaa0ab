package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/pitcrew/pitcrew/internal/mirror/store"
	"github.com/pitcrew/pitcrew/lifecycle"
)

var errOddRequest = errors.New("only GitHub can answer such a request")

// A version is what GitHub's storage says of a blob.
type version struct {
	etag string
	size int64
}

// download serves a blob from its copy, which it begins to fetch if there is none.
func (w *worker) download(rw http.ResponseWriter, r *http.Request) error {
	l, err := w.findLink(r, false)
	if err != nil {
		return err
	}
	v, err := w.askStorage(r.Context(), l)
	if err != nil {
		return err
	}
	asked := rangeHeader(r.Header)
	wanted, ok := parseRange(asked, v.size)
	wantedTag := r.Header.Get("If-Match")
	if !ok || r.Method != http.MethodGet || (wantedTag != "" && wantedTag != v.etag) {
		return errOddRequest
	}
	blob, err := w.openOrFetch(l, v)
	if err != nil {
		return err
	}
	defer blob.Close()

	h := rw.Header()
	h.Set(servedHeader, "1")
	h.Set("Content-Type", "application/octet-stream")
	h.Set("Content-Length", fmt.Sprint(wanted.length()))
	h.Set("Accept-Ranges", "bytes")
	h.Set("ETag", v.etag)
	if asked != "" {
		h.Set("Content-Range", wanted.contentRange(v.size))
		rw.WriteHeader(http.StatusPartialContent)
	}
	// After an error the answer is cut short, and the relay gets the rest from GitHub.
	sent, err := blob.CopyTo(r.Context(), rw, wanted.start, wanted.end)
	if errors.Is(err, store.ErrDamaged) {
		w.mirror.warnings.add("", "the mirror found a damaged copy and removed it, and the job got its cache from GitHub: if that happens again, check the disk")
	}
	w.countDownload(l, sent, err)
	return nil
}

// askStorage asks for a blob's first byte. So GitHub judges every download, also of an entry that was deleted since its lookup.
func (w *worker) askStorage(ctx context.Context, l *link) (version, error) {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	response, err := w.getRange(ctx, l, byteRange{0, 1}, "")
	if err != nil {
		w.mirror.warnUnreachable(ctx, err)
		return version{}, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 2) // so that the connection is used again
	if response.StatusCode != http.StatusPartialContent {
		return version{}, fmt.Errorf("GitHub's storage answered with status %d", response.StatusCode)
	}
	v := version{etag: response.Header.Get("ETag")}
	_, err = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes 0-0/%d", &v.size)
	if err != nil || v.etag == "" || v.size < 1 {
		w.mirror.warnings.add("", "caches go straight to GitHub, because its storage does not report a blob's ETag and size")
		return version{}, errOddRequest
	}
	return v, nil
}

// getRange asks GitHub's storage for a range. The etag may be empty.
func (w *worker) getRange(ctx context.Context, l *link, part byteRange, etag string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.signed.String(), http.NoBody)
	if err != nil {
		return nil, errOddRequest
	}
	request.Header.Set("Range", part.header())
	if etag != "" {
		request.Header.Set("If-Match", etag)
	}
	return w.send(request)
}

// openOrFetch returns a reader of the copy. Jobs that want a blob together share one fetch.
func (w *worker) openOrFetch(l *link, v version) (*store.Reader, error) {
	key := store.KeyOf(l.place(), v.etag, v.size)
	blob, err := w.mirror.store.Get(key)
	if !errors.Is(err, os.ErrNotExist) {
		return blob, err
	}
	err = w.startFetch(l, key, v)
	if errors.Is(err, os.ErrExist) { // another request has just begun it
		return w.mirror.store.Get(key)
	}
	w.countMiss(l, v.size) // also if the step must get the blob itself
	if err != nil {
		return nil, err
	}
	return w.mirror.store.Get(key)
}

// countMiss counts one miss for a link, in however many ranges the step asks.
func (w *worker) countMiss(l *link, size int64) {
	l.counted.Store(true)
	if !l.missed.Swap(true) {
		w.count(lifecycle.MirrorUse{Misses: 1, MissBytes: size})
	}
}

func (w *worker) countDownload(l *link, sent int64, err error) {
	if l.missed.Load() {
		return
	}
	use := lifecycle.MirrorUse{HitBytes: sent}
	switch {
	case l.counted.Swap(true):
	case errors.Is(err, store.ErrDamaged), errors.Is(err, store.ErrAbandoned), sent == 0:
		use.Misses = 1
	default:
		use.Hits = 1
	}
	w.count(use)
}
