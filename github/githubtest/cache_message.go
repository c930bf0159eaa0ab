package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	maxCacheKeys      = 10
	maxCacheKeyLength = 512
)

// A cacheRequest is the request of any of the cache service's methods.
type cacheRequest struct {
	Key         string   `json:"key"`
	Version     string   `json:"version"`
	RestoreKeys []string `json:"restore_keys"`
	Size        protoInt `json:"size_bytes"`
}

func lookupRequest(m protoMessage) cacheRequest {
	return cacheRequest{Key: m.text(2), RestoreKeys: m.strings[3], Version: m.text(4)}
}

func createRequest(m protoMessage) cacheRequest {
	return cacheRequest{Key: m.text(2), Version: m.text(3)}
}

func finalizeRequest(m protoMessage) cacheRequest {
	return cacheRequest{Key: m.text(2), Size: protoInt(m.integers[3]), Version: m.text(4)}
}

// keys returns the keys in the order in which a lookup tries them.
func (c cacheRequest) keys() []string { return append([]string{c.Key}, c.RestoreKeys...) }

// problem says which limit the request breaks. Empty means none.
func (c cacheRequest) problem() string {
	keys := c.keys()
	switch {
	case c.Version == "" || slices.Contains(keys, ""):
		return "neither a key nor the version can be empty"
	case len(keys) > maxCacheKeys:
		return fmt.Sprintf("a lookup can have at most %d keys", maxCacheKeys)
	case slices.ContainsFunc(keys, func(key string) bool { return utf8.RuneCountInString(key) > maxCacheKeyLength }):
		return fmt.Sprintf("a key can have at most %d characters", maxCacheKeyLength)
	case slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, ",") }):
		return "a key cannot contain a comma"
	}
	return ""
}

// cacheMethod admits a valid request, in JSON or in the protobuf form that fromProto reads.
func cacheMethod(fromProto func(protoMessage) cacheRequest, h func(*Server, *request, cacheRequest) reply) handler {
	checked := func(s *Server, r *request, message cacheRequest) reply {
		if problem := message.problem(); problem != "" {
			return invalidArgument(problem)
		}
		return h(s, r, message)
	}
	return inRun(func(s *Server, r *request) reply {
		if r.mediaType() != protobufType {
			return withJSON(checked)(s, r)
		}
		message, err := decodeProto(r.body)
		if err != nil {
			return malformed(err)
		}
		return checked(s, r, fromProto(message))
	})
}

// A cacheResponse is the response of any of the cache service's methods. In
// protobuf, each method has one of the fields 2 and one of the fields 3.
type cacheResponse struct {
	OK          bool     `json:"ok"`                            // 1
	DownloadURL string   `json:"signed_download_url,omitempty"` // 2
	UploadURL   string   `json:"signed_upload_url,omitempty"`   // 2
	EntryID     protoInt `json:"entry_id,omitempty"`            // 2
	MatchedKey  string   `json:"matched_key,omitempty"`         // 3
	Message     string   `json:"message,omitempty"`             // 3
}

// replyTo answers in the form of the request.
func (c cacheResponse) replyTo(r *request) reply {
	if r.mediaType() != protobufType {
		return jsonReply(http.StatusOK, c)
	}
	body := appendInteger(nil, 1, protowire.EncodeBool(c.OK))
	body = appendString(body, 2, cmp.Or(c.DownloadURL, c.UploadURL))
	body = appendInteger(body, 2, uint64(c.EntryID))
	body = appendString(body, 3, cmp.Or(c.MatchedKey, c.Message))
	return reply{status: http.StatusOK, header: http.Header{"Content-Type": {protobufType}}, body: body}
}
