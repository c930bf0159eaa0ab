package githubtest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// blobPattern has three segments, from which Azure's clients read an account, a container and a name.
const (
	blobAccount = "/blobs"
	blobPattern = blobAccount + "/{container}/{blob}"
)

// A blob is a block blob of Azure's storage, where GitHub keeps caches and artifacts.
type blob struct {
	id       int64
	path     string
	content  chunks
	etag     string // empty until it has content
	modified time.Time
	// staged and committed are its blocks, by id.
	staged, committed map[string]chunks
	// sealed refuses every upload, as its entry or artifact has been finalized.
	sealed bool
}

func (s *Server) newBlob(container string) *blob {
	b := &blob{id: s.nextID(), staged: map[string]chunks{}}
	b.path = blobAccount + "/" + container + "/" + uuid(b.id)
	s.blobs[b.path] = b
	return b
}

func (b *blob) exists() bool { return b.etag != "" }

func (b *blob) seal() {
	b.sealed = true
	b.staged = nil
	b.committed = nil
}

// A blobPermission is the sp parameter of a signed URL.
type blobPermission string

const (
	readBlob  blobPermission = "r"
	writeBlob blobPermission = "cw"
)

func (s *Server) signURL(r *request, b *blob, permission blobPermission) string {
	expiry := time.Now().Add(s.opts.SignedURLTTL).UTC().Format(time.RFC3339)
	query := url.Values{"se": {expiry}, "sp": {string(permission)}, "sr": {"b"}, "sig": {s.blobSignature(b.path, string(permission), expiry)}}
	return r.origin + b.path + "?" + query.Encode()
}

func (s *Server) blobSignature(path, permission, expiry string) string {
	mac := hmac.New(sha256.New, s.secret)
	fmt.Fprintf(mac, "%q %q %q", path, permission, expiry)
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// inBlob admits a request whose URL is signed for that permission.
func inBlob(permission blobPermission, h func(*Server, *request, *blob) reply) handler {
	return func(s *Server, r *request) reply {
		query := r.URL.Query()
		expiry, _ := time.Parse(time.RFC3339, query.Get("se")) // a bad one has passed
		signed := hmac.Equal([]byte(query.Get("sig")), []byte(s.blobSignature(r.URL.Path, query.Get("sp"), query.Get("se"))))
		b := s.blobs[r.URL.Path]
		switch {
		case !signed || time.Now().After(expiry):
			return storageError(http.StatusForbidden, "AuthenticationFailed", "The signature is not valid, or has expired.")
		case query.Get("sp") != string(permission):
			return storageError(http.StatusForbidden, "AuthorizationPermissionMismatch", "The signature does not allow this operation.")
		case b == nil:
			return blobNotFound()
		}
		return h(s, r, b)
	}
}

func storageReply(status int) reply {
	return reply{status: status, header: http.Header{"X-Ms-Request-Id": {rand.Text()}}}
}

// reply describes the blob as it is now.
func (b *blob) reply(status int) reply {
	rep := storageReply(status)
	rep.header.Set("ETag", b.etag)
	rep.header.Set("Last-Modified", b.modified.UTC().Format(http.TimeFormat))
	return rep
}

// storageError is an error as Azure's storage words it. The message must need no escaping.
func storageError(status int, code, message string) reply {
	rep := storageReply(status)
	rep.header.Set("Content-Type", "application/xml")
	rep.header.Set("X-Ms-Error-Code", code)
	rep.body = fmt.Appendf(nil, "%s<Error><Code>%s</Code><Message>%s</Message></Error>", xml.Header, code, message)
	return rep
}

func blobNotFound() reply {
	return storageError(http.StatusNotFound, "BlobNotFound", "The specified blob does not exist.")
}
