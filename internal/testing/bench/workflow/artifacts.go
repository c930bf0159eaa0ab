package workflow

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
)

// artifacts is the part of GitHub's artifact service that an upload uses.
type artifacts struct {
	blobs *blobs

	mu       sync.Mutex
	reserved map[string]string // from the name to the blob's id
	finished map[string][]byte
}

type artifactRequest struct {
	Name string `json:"name"`
	Hash string `json:"hash"`
}

type artifactResponse struct {
	OK        bool   `json:"ok"`
	UploadURL string `json:"signed_upload_url,omitempty"`
}

func newArtifacts(mux *http.ServeMux, blobs *blobs) *artifacts {
	a := &artifacts{blobs: blobs, reserved: map[string]string{}, finished: map[string][]byte{}}
	handleTwirp(mux, "ArtifactService/CreateArtifact", a.create)
	handleTwirp(mux, "ArtifactService/FinalizeArtifact", a.finalize)
	return a
}

func (a *artifacts) create(r *http.Request, request artifactRequest) artifactResponse {
	a.mu.Lock()
	defer a.mu.Unlock()
	blob := a.blobs.reserve()
	a.reserved[request.Name] = blob
	return artifactResponse{OK: true, UploadURL: blobURL(r, blob)}
}

func (a *artifacts) finalize(_ *http.Request, request artifactRequest) artifactResponse {
	a.mu.Lock()
	defer a.mu.Unlock()
	content := a.blobs.get(a.reserved[request.Name])
	if content == nil || request.Hash != fmt.Sprintf("sha256:%x", sha256.Sum256(content)) {
		return artifactResponse{}
	}
	a.finished[request.Name] = content
	return artifactResponse{OK: true}
}

// get returns nil unless the artifact's upload has finished.
func (a *artifacts) get(name string) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.finished[name]
}
