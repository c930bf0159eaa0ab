package workflow

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"sync"
	"time"
)

// blobs stands in for the storage to which GitHub sends caches and artifacts. A blob's URL is its only credential.
// It takes a blob in one request, as the official client sends up to 128 MiB.
type blobs struct {
	mu      sync.Mutex
	content map[string][]byte // nil for a blob that is reserved
}

func newBlobs(mux *http.ServeMux) *blobs {
	b := &blobs{content: map[string][]byte{}}
	mux.HandleFunc("PUT /blobs/store/{id}", b.upload)
	mux.HandleFunc("GET /blobs/store/{id}", b.download)
	return b
}

// blobURL has three segments, as Azure's client reads an account, a container and a name from them.
func blobURL(r *http.Request, id string) string { return "http://" + r.Host + "/blobs/store/" + id }

// reserve returns the id of a blob that may be uploaded once.
func (b *blobs) reserve() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	id := rand.Text()
	b.content[id] = nil
	return id
}

// get returns nil unless the blob has been uploaded.
func (b *blobs) get(id string) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.content[id]
}

func (b *blobs) put(id string, content []byte) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	old, reserved := b.content[id]
	if !reserved || old != nil {
		return false
	}
	b.content[id] = content
	return true
}

func (b *blobs) upload(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("X-Ms-Blob-Type") != "BlockBlob" {
		http.Error(w, "send the whole blob in one request, with x-ms-blob-type: BlockBlob", http.StatusBadRequest)
		return
	}
	content, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if !b.put(r.PathValue("id"), content) {
		http.Error(w, "this URL takes no upload", http.StatusForbidden)
		return
	}
	w.Header().Set("X-Ms-Request-Id", rand.Text())
	w.WriteHeader(http.StatusCreated)
}

func (b *blobs) download(w http.ResponseWriter, r *http.Request) {
	content := b.get(r.PathValue("id"))
	if content == nil {
		http.NotFound(w, r)
		return
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
