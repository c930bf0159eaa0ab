package resttest

import (
	"encoding/base64"
	"path"
	"strings"
)

func (s *Server) contentRoutes() []route {
	return []route{
		{"GET " + repoPath, "", getRepo},
		{"GET " + repoPath + "/contents/{path...}", ContentsRead, getFile},
		{"GET " + repoPath + "/git/blobs/{sha}", ContentsRead, getBlob},
	}
}

func getRepo(r *request) reply {
	o := r.repo.opts
	return ok(object{"full_name": r.repo.name, "html_url": r.repo.url(), "default_branch": o.DefaultBranch, "private": !o.Public, "archived": o.Archived})
}

func getFile(r *request) reply {
	c := r.repo.resolve(r.URL.Query().Get("ref"))
	name := r.PathValue("path")
	if c == nil {
		return notFound()
	}
	text, found := c.files[name]
	if !found {
		return notFound()
	}
	file := object{"type": "file", "name": path.Base(name), "path": name, "sha": blobSHA(text), "size": len(text), "encoding": "none", "content": ""}
	if len(text) <= 1<<20 {
		file["encoding"], file["content"] = "base64", base64.StdEncoding.EncodeToString([]byte(text))
	}
	return ok(file)
}

func getBlob(r *request) reply {
	for _, c := range r.repo.commits {
		for _, text := range c.files {
			if blobSHA(text) != r.PathValue("sha") {
				continue
			}
			if strings.Contains(r.Header.Get("Accept"), "raw") {
				return ok([]byte(text))
			}
			return ok(object{"sha": blobSHA(text), "encoding": "base64", "content": []byte(text)})
		}
	}
	return notFound()
}
