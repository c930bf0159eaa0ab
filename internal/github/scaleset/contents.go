package scaleset

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// An Entry is what a repository holds at a path.
type Entry struct {
	// Type is "file", "dir", "submodule", or "symlink" for a link that leads to no file.
	Type string
	Size int
	// Encoding is "none" for a file over GitHub's limit of 1 MB, which has no Content.
	Encoding string
	Content  []byte

	etag string
}

func (e Entry) complete() bool {
	if e.Type != "file" {
		return e.Type != ""
	}
	hasContent := len(e.Content) > 0 || e.Size == 0
	return e.Encoding == "none" || (e.Encoding == "base64" && hasContent)
}

// Entry reads a path of the scope, which must be a repository. An empty ref
// means the default branch. It returns last, which may be zero, if that still holds.
func (c *Client) Entry(ctx context.Context, path, ref string, last Entry) (Entry, error) {
	call := restCall{
		op: OpReadFile, path: c.config.Path + "/contents", etag: last.etag,
		// Unlike the raw type, this tells a folder from a file, and does not send a large one.
		accept: "application/vnd.github.object+json",
	}
	for name := range strings.SplitSeq(path, "/") {
		call.path += "/" + url.PathEscape(name)
	}
	if ref != "" {
		call.query = url.Values{"ref": {ref}}
	}
	a, err := c.rest(ctx, call)
	if a.status == http.StatusNotModified {
		return last, nil
	}
	entry, err := decode[Entry](a, err)
	if err == nil {
		entry.etag = a.header.Get("ETag")
	}
	return entry, err
}
