package githubtest

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
)

const (
	defaultBranch = "main"
	maxInlineFile = 1 << 20
)

type branch struct{ repository, ref string }

// PutFile writes a file at a ref of a repository, given as OWNER/NAME. An empty
// ref means "main", the default branch. Any other exists from its first file,
// and shares none with the rest. Nil content removes the file.
func (s *Server) PutFile(repository, ref, path string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := branch{strings.ToLower(repository), cmp.Or(ref, defaultBranch)}
	if s.files[at] == nil {
		s.files[at] = map[string][]byte{}
	}
	s.files[at][path] = bytes.Clone(content)
	if content == nil {
		delete(s.files[at], path)
	}
}

// getContents answers in the object media type, and lists no folder's entries.
func (s *Server) getContents(r *request) reply {
	if rep := s.getRepository(r); rep.status != http.StatusOK {
		return rep
	}
	at := branch{r.scopeName(), cmp.Or(r.URL.Query().Get("ref"), defaultBranch)}
	path := r.params["path"]
	grant, _ := s.grantOf(r)
	switch {
	case r.Header.Get("Accept") != "application/vnd.github.object+json":
		return restError(http.StatusUnsupportedMediaType, "The simulator has only application/vnd.github.object+json")
	case grant.NoContents && s.repositories[at.repository] != Public:
		return notAccessible(r)
	case s.files[at] == nil && at.ref != defaultBranch:
		return restError(http.StatusNotFound, "No commit found for the ref "+at.ref)
	}
	if content, ok := s.files[at][path]; ok {
		file := object{"type": "file", "path": path, "size": len(content), "encoding": "base64", "content": content}
		if len(content) > maxInlineFile {
			file["encoding"], file["content"] = "none", ""
		}
		return conditionalReply(r, file, nil)
	}
	for name := range s.files[at] {
		if strings.HasPrefix(name, path+"/") {
			return conditionalReply(r, object{"type": "dir", "path": path, "size": 0}, nil)
		}
	}
	return restNotFound()
}
