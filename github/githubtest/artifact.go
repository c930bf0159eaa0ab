package githubtest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// An artifact is only a reservation until its blob is sealed.
type artifact struct {
	repository string // in lower case
	run        int64
	name       string
	blob       *blob
	digest     string
	created    time.Time
}

// An artifactRequest is the request of any of the artifact service's methods.
type artifactRequest struct {
	Run        string   `json:"workflow_run_backend_id"`
	Name       string   `json:"name"`
	Size       protoInt `json:"size"`
	Hash       string   `json:"hash"`
	NameFilter string   `json:"name_filter"`
	IDFilter   protoInt `json:"id_filter"`
}

// Artifact returns the content, as it was uploaded, of the newest finalized
// artifact of that name in a repository, given as OWNER/NAME.
func (s *Server) Artifact(repository, name string) (content *io.SectionReader, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range slices.Backward(s.artifacts) {
		if strings.EqualFold(a.repository, repository) && a.name == name && a.blob.sealed {
			return a.blob.content.reader(), true
		}
	}
	return nil, false
}

// artifactMethod admits a request about the token's own run, which it need not name.
func artifactMethod(h func(*Server, *request, artifactRequest) reply) handler {
	return inRun(withJSON(func(s *Server, r *request, want artifactRequest) reply {
		if want.Run != "" && want.Run != uuid(r.claims.Run) {
			return twirpError(http.StatusForbidden, "permission_denied", "the token belongs to another workflow run")
		}
		return h(s, r, want)
	}))
}

// findArtifact returns an artifact or a reservation, or nil.
func (s *Server) findArtifact(run int64, name string) *artifact {
	for _, a := range s.artifacts {
		if a.run == run && a.name == name {
			return a
		}
	}
	return nil
}

func artifactNotFound() reply {
	return twirpError(http.StatusNotFound, "not_found", "the workflow run has no artifact with this name")
}

// createArtifact can be repeated until the artifact is finalized, as the client does after a lost reply.
func (s *Server) createArtifact(r *request, want artifactRequest) reply {
	if want.Name == "" {
		return invalidArgument("the name cannot be empty")
	}
	a := s.findArtifact(r.claims.Run, want.Name)
	if a == nil {
		a = &artifact{repository: r.claims.Scope, run: r.claims.Run, name: want.Name, blob: s.newBlob("actions-results"), created: time.Now()}
		s.artifacts = append(s.artifacts, a)
	}
	if a.blob.sealed {
		return twirpError(http.StatusConflict, "already_exists", "an artifact with this name already exists on the workflow run")
	}
	return jsonReply(http.StatusOK, object{"ok": true, "signed_upload_url": s.signURL(r, a.blob, writeBlob)})
}

// finalizeArtifact checks the size and the hash, if the request has them.
func (s *Server) finalizeArtifact(r *request, want artifactRequest) reply {
	a := s.findArtifact(r.claims.Run, want.Name)
	if a == nil || !a.blob.exists() {
		return artifactNotFound()
	}
	hash := sha256.New()
	size, _ := io.Copy(hash, a.blob.content.reader()) // it is in memory
	digest := fmt.Sprintf("sha256:%x", hash.Sum(nil))
	if (want.Size != 0 && int64(want.Size) != size) || (want.Hash != "" && want.Hash != digest) {
		return invalidArgument("the size or the hash is not that of the upload")
	}
	a.digest = digest
	a.blob.seal()
	return jsonReply(http.StatusOK, object{"ok": true, "artifact_id": protoInt(a.blob.id)})
}

func (s *Server) listArtifacts(r *request, want artifactRequest) reply {
	found := []object{}
	for _, a := range s.artifacts {
		hasName := want.NameFilter == "" || want.NameFilter == a.name
		hasID := want.IDFilter == 0 || int64(want.IDFilter) == a.blob.id
		if a.run == r.claims.Run && a.blob.sealed && hasName && hasID {
			found = append(found, object{
				"workflow_run_backend_id": uuid(a.run), "workflow_job_run_backend_id": uuid(a.run),
				"database_id": protoInt(a.blob.id), "name": a.name, "size": protoInt(a.blob.content.size()),
				"created_at": a.created.UTC().Format(time.RFC3339), "digest": a.digest,
			})
		}
	}
	return jsonReply(http.StatusOK, object{"artifacts": found})
}

func (s *Server) signArtifactURL(r *request, want artifactRequest) reply {
	a := s.findArtifact(r.claims.Run, want.Name)
	if a == nil || !a.blob.sealed {
		return artifactNotFound()
	}
	return jsonReply(http.StatusOK, object{"signed_url": s.signURL(r, a.blob, readBlob)})
}

func (s *Server) deleteArtifact(r *request, want artifactRequest) reply {
	a := s.findArtifact(r.claims.Run, want.Name)
	if a == nil {
		return artifactNotFound()
	}
	delete(s.blobs, a.blob.path)
	s.artifacts = slices.DeleteFunc(s.artifacts, func(other *artifact) bool { return other == a })
	return jsonReply(http.StatusOK, object{"ok": true, "artifact_id": protoInt(a.blob.id)})
}
