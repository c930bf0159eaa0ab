package mirror

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/pitcrew/pitcrew/internal/mirror/store"
	"github.com/pitcrew/pitcrew/lifecycle"
)

const (
	// maxPut is above the 128 MiB that the cache action sends in one request.
	maxPut = 256 << 20
	// maxBlockList holds the ids of [maxBlocks] blocks, as the clients write them.
	maxBlockList = 2 << 20
	maxBlockID   = 128
	// wholeBlob is the id under which a blob that comes in one request is staged.
	wholeBlob = ""
)

var errTooLarge = errors.New("the request is too large, or does not say how large")

// upload sends one request of a save to GitHub's storage, and keeps its bytes. The save
// becomes a copy only once the storage has taken all of it, and has given its ETag.
func (w *worker) upload(rw http.ResponseWriter, r *http.Request) error {
	l, err := w.findLink(r, true)
	if err != nil {
		return err
	}
	id := r.URL.Query().Get("blockid")
	switch comp := r.URL.Query().Get("comp"); {
	case comp == "block" && id != wholeBlob && len(id) <= maxBlockID:
		return w.putBlock(rw, r, l, id)
	case comp == "blocklist":
		return w.putBlockList(rw, r, l)
	case comp == "":
		return w.putBlock(rw, r, l, wholeBlob)
	}
	return errOddRequest
}

func (w *worker) putBlock(rw http.ResponseWriter, r *http.Request, l *link, id string) error {
	block, err := w.staging.begin(w.mirror.store, l, id, r.ContentLength)
	if err != nil {
		w.mirror.warnNotKept(err)
		return err
	}
	response, err := w.put(r, l, io.TeeReader(r.Body, block))
	if err != nil {
		w.mirror.warnNotKept(block.end(false))
		return err
	}
	defer response.Body.Close()
	stored := response.StatusCode == http.StatusCreated
	w.mirror.warnNotKept(block.end(stored))
	if stored {
		w.count(lifecycle.MirrorUse{UploadBytes: r.ContentLength})
	}
	if stored && id == wholeBlob {
		w.keep(w.staging.take(l), l, []string{wholeBlob}, response.Header.Get("ETag"))
	}
	passOn(rw, response)
	return nil
}

func (w *worker) putBlockList(rw http.ResponseWriter, r *http.Request, l *link) error {
	if r.ContentLength < 0 || r.ContentLength > maxBlockList {
		return errTooLarge
	}
	// One at a time, as the list is held in memory.
	w.staging.committing.Lock()
	defer w.staging.committing.Unlock()
	list, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	// The blocks are taken first, so that none can change between GitHub's commit and the copy.
	save := w.staging.take(l)
	response, err := w.put(r, l, bytes.NewReader(list))
	if err != nil {
		save.discard()
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusCreated {
		w.keep(save, l, blockIDs(list), response.Header.Get("ETag"))
	} else {
		save.discard()
	}
	passOn(rw, response)
	return nil
}

// blockIDs returns nil for a list that names anything but blocks that were just sent.
func blockIDs(list []byte) (ids []string) {
	var parsed struct {
		Blocks []struct {
			XMLName xml.Name
			ID      string `xml:",chardata"`
		} `xml:",any"`
	}
	if xml.Unmarshal(list, &parsed) != nil {
		return nil
	}
	for _, block := range parsed.Blocks {
		if kind := block.XMLName.Local; kind != "Latest" && kind != "Uncommitted" {
			return nil
		}
		ids = append(ids, block.ID)
	}
	return ids
}

// put sends a request on to the signed URL. Of the step's own query, only what names a block goes with it.
func (w *worker) put(r *http.Request, l *link, body io.Reader) (*http.Response, error) {
	address := *l.signed
	for _, name := range []string{"comp", "blockid"} {
		if value := r.URL.Query().Get(name); value != "" {
			address.RawQuery += "&" + name + "=" + url.QueryEscape(value)
		}
	}
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPut, address.String(), body)
	if err != nil {
		return nil, errOddRequest
	}
	request.ContentLength = r.ContentLength
	// Other headers, such as x-ms-copy-source, could make the storage hold other bytes than these.
	for _, name := range []string{"Content-Type", "Content-Md5", "User-Agent", "X-Ms-Blob-Type", "X-Ms-Blob-Content-Type", "X-Ms-Version", "X-Ms-Client-Request-Id"} {
		request.Header[name] = r.Header[name]
	}
	return w.send(request)
}

func passOn(rw http.ResponseWriter, response *http.Response) {
	copyHeader(rw.Header(), response.Header)
	rw.Header().Set(servedHeader, "1")
	rw.WriteHeader(response.StatusCode)
	_, _ = io.Copy(rw, response.Body) // the step sees an answer that is cut short
}

// keep makes a copy from a save's blocks, in the list's order. A restore can read it at once.
func (w *worker) keep(save *stagedSave, l *link, ids []string, etag string) {
	content, size := save.join(ids)
	if size == 0 || etag == "" {
		save.discard()
		return
	}
	blob, err := w.createBlob(store.KeyOf(l.place(), etag, size), size)
	if err != nil {
		save.discard()
		return
	}
	w.fillInBackground(blob, func(context.Context) error {
		defer save.discard()
		_, err := blob.Fill(content, 0, size)
		return err
	})
}
