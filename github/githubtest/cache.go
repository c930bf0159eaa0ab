package githubtest

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A cacheEntry is only a reservation until its blob is sealed.
type cacheEntry struct {
	ref, key, version string
	blob              *blob
	reservedUntil     time.Time
}

// CacheEntry returns the content of the newest entry of a repository, given as
// OWNER/NAME, that has exactly this key, at any ref and in any version.
func (s *Server) CacheEntry(repository, key string) (content *io.SectionReader, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range slices.Backward(s.caches[strings.ToLower(repository)]) {
		if entry.key == key && entry.blob.sealed {
			return entry.blob.content.reader(), true
		}
	}
	return nil, false
}

// DeleteCacheEntry deletes a repository's entries and reservations with this key, at
// every ref, and reports whether there was one. Their signed URLs then get 404.
// The key can be saved again, and then has another URL.
func (s *Server) DeleteCacheEntry(repository, key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deleteEntries(strings.ToLower(repository), func(entry *cacheEntry) bool { return entry.key == key })
}

func (s *Server) deleteEntries(repository string, unwanted func(*cacheEntry) bool) bool {
	var kept []*cacheEntry
	all := s.caches[repository]
	for _, entry := range all {
		if unwanted(entry) {
			delete(s.blobs, entry.blob.path)
		} else {
			kept = append(kept, entry)
		}
	}
	s.caches[repository] = kept
	return len(kept) < len(all)
}

// matchEntry tries each ref in turn, and within it each key: exactly, and then
// as a prefix, for which the newest entry wins. Entries are oldest first. Nil is a miss.
func matchEntry(entries []*cacheEntry, refs, keys []string, version string) *cacheEntry {
	for _, ref := range refs {
		for _, key := range keys {
			var newest *cacheEntry
			for _, entry := range entries {
				if !entry.blob.sealed || entry.ref != ref || entry.version != version {
					continue
				}
				if entry.key == key {
					return entry
				}
				if strings.HasPrefix(entry.key, key) {
					newest = entry
				}
			}
			if newest != nil {
				return newest
			}
		}
	}
	return nil
}

func (s *Server) lookUpCache(r *request, want cacheRequest) reply {
	entry := matchEntry(s.caches[r.claims.Scope], r.claims.refs(mayRead), want.keys(), want.Version)
	if entry == nil {
		return cacheResponse{}.replyTo(r)
	}
	return cacheResponse{OK: true, DownloadURL: s.signURL(r, entry.blob, readBlob), MatchedKey: entry.key}.replyTo(r)
}

// asWriter admits a token that may save, and passes on the ref at which it does.
func asWriter(h func(s *Server, r *request, ref string, want cacheRequest) reply) func(*Server, *request, cacheRequest) reply {
	return func(s *Server, r *request, want cacheRequest) reply {
		refs := r.claims.refs(mayWrite)
		if len(refs) == 0 {
			return cacheResponse{Message: "cache write denied: the token is read-only"}.replyTo(r)
		}
		now := time.Now()
		s.deleteEntries(r.claims.Scope, func(entry *cacheEntry) bool { return !entry.blob.sealed && now.After(entry.reservedUntil) })
		return h(s, r, refs[0], want)
	}
}

// findEntry returns an entry or a reservation, or nil.
func (s *Server) findEntry(repository, ref string, want cacheRequest) *cacheEntry {
	for _, entry := range s.caches[repository] {
		if entry.ref == ref && entry.key == want.Key && entry.version == want.Version {
			return entry
		}
	}
	return nil
}

func (s *Server) createCache(r *request, ref string, want cacheRequest) reply {
	repository := r.claims.Scope
	if s.findEntry(repository, ref, want) != nil {
		return twirpError(http.StatusConflict, "already_exists", "a cache entry with the same key, version and scope already exists")
	}
	entry := &cacheEntry{
		ref: ref, key: want.Key, version: want.Version,
		blob: s.newBlob("actions-cache"), reservedUntil: time.Now().Add(s.opts.SignedURLTTL),
	}
	s.caches[repository] = append(s.caches[repository], entry)
	return cacheResponse{OK: true, UploadURL: s.signURL(r, entry.blob, writeBlob)}.replyTo(r)
}

func (s *Server) finalizeCache(r *request, ref string, want cacheRequest) reply {
	entry := s.findEntry(r.claims.Scope, ref, want)
	if entry == nil {
		return twirpError(http.StatusNotFound, "not_found", "no cache entry with this key and version is reserved")
	}
	if !entry.blob.exists() || entry.blob.content.size() != int64(want.Size) {
		return cacheResponse{Message: "no archive of this size was uploaded"}.replyTo(r)
	}
	entry.blob.seal()
	return cacheResponse{OK: true, EntryID: protoInt(entry.blob.id)}.replyTo(r)
}
