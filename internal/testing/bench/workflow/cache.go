package workflow

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A cache is GitHub's cache service, in version 2 of its protocol, for one branch of one repository.
type cache struct {
	blobs *blobs

	mu       sync.Mutex
	reserved map[cacheName]string // to the blob's id
	entries  []cacheEntry         // oldest first
}

type cacheName struct {
	Key     string `json:"key"`
	Version string `json:"version"`
}

type cacheEntry struct {
	cacheName

	blob string
}

type cacheRequest struct {
	cacheName

	RestoreKeys []string `json:"restore_keys"`
	// Size is a string from JavaScript, and a number from Go.
	Size json.Number `json:"size_bytes"`
}

type cacheResponse struct {
	OK          bool   `json:"ok"`
	Message     string `json:"message,omitempty"`
	UploadURL   string `json:"signed_upload_url,omitempty"`
	EntryID     int    `json:"entry_id,omitempty,string"`
	DownloadURL string `json:"signed_download_url,omitempty"`
	MatchedKey  string `json:"matched_key,omitempty"`
}

func newCache(mux *http.ServeMux, blobs *blobs) *cache {
	c := &cache{blobs: blobs, reserved: map[cacheName]string{}}
	handleTwirp(mux, "CacheService/CreateCacheEntry", c.create)
	handleTwirp(mux, "CacheService/FinalizeCacheEntryUpload", c.finalize)
	handleTwirp(mux, "CacheService/GetCacheEntryDownloadURL", c.lookUp)
	return c
}

func (c *cache) create(r *http.Request, request cacheRequest) cacheResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reserved[request.cacheName] != "" {
		return cacheResponse{Message: "an entry with this key and version already exists"}
	}
	blob := c.blobs.reserve()
	c.reserved[request.cacheName] = blob
	return cacheResponse{OK: true, UploadURL: blobURL(r, blob)}
}

func (c *cache) finalize(_ *http.Request, request cacheRequest) cacheResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	blob := c.reserved[request.cacheName]
	content := c.blobs.get(blob)
	if content == nil || strconv.Itoa(len(content)) != request.Size.String() {
		return cacheResponse{Message: "no archive of this size was uploaded"}
	}
	c.entries = append(c.entries, cacheEntry{cacheName: request.cacheName, blob: blob})
	return cacheResponse{OK: true, EntryID: len(c.entries)}
}

func (c *cache) lookUp(r *http.Request, request cacheRequest) cacheResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := match(c.entries, request.Version, append([]string{request.Key}, request.RestoreKeys...))
	if !found {
		return cacheResponse{}
	}
	return cacheResponse{OK: true, DownloadURL: blobURL(r, entry.blob), MatchedKey: entry.Key}
}

// match tries each key in turn: exactly, and then as a prefix, for which the newest entry wins.
func match(entries []cacheEntry, version string, keys []string) (cacheEntry, bool) {
	for _, key := range keys {
		for _, entry := range entries {
			if entry.Version == version && entry.Key == key {
				return entry, true
			}
		}
		for _, entry := range slices.Backward(entries) {
			if entry.Version == version && strings.HasPrefix(entry.Key, key) {
				return entry, true
			}
		}
	}
	return cacheEntry{}, false
}

// archive returns what was saved under a key, in any version, or nil.
func (c *cache) archive(key string) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if entry.Key == key {
			return c.blobs.get(entry.blob)
		}
	}
	return nil
}
