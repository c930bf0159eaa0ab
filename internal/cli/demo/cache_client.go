package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/docker/go-units"
)

const (
	cacheService = "/twirp/github.actions.results.api.v1.CacheService/"
	cacheKey     = "dependencies"
	cacheSize    = 16 * units.MiB
)

// A cacheClient saves and restores the demo's one cache, as the cache action does.
type cacheClient struct {
	http *http.Client
	url  string
	// header goes with each call to the cache service.
	header http.Header
}

type cacheRequest struct {
	Key     string `json:"key"`
	Version string `json:"version"`
	Size    int64  `json:"size_bytes,omitempty"`
}

type cacheAnswer struct {
	OK          bool   `json:"ok"`
	UploadURL   string `json:"signed_upload_url"`
	DownloadURL string `json:"signed_download_url"`
}

func (c cacheClient) save(ctx context.Context) error {
	reserved, err := c.call(ctx, "CreateCacheEntry", 0)
	if err != nil {
		return err
	}
	err = c.send(ctx, http.MethodPut, reserved.UploadURL, http.Header{"X-Ms-Blob-Type": {"BlockBlob"}}, make([]byte, cacheSize), io.Discard)
	if err != nil {
		return err
	}
	_, err = c.call(ctx, "FinalizeCacheEntryUpload", cacheSize)
	return err
}

func (c cacheClient) restore(ctx context.Context) error {
	found, err := c.call(ctx, "GetCacheEntryDownloadURL", 0)
	if err != nil {
		return err
	}
	return c.send(ctx, http.MethodGet, found.DownloadURL, http.Header{}, nil, io.Discard)
}

func (c cacheClient) call(ctx context.Context, method string, size int64) (answer cacheAnswer, err error) {
	message, _ := json.Marshal(cacheRequest{Key: cacheKey, Version: "1", Size: size}) // it is plain data
	header := c.header.Clone()
	header.Set("Content-Type", "application/json")
	var text bytes.Buffer
	if err := c.send(ctx, http.MethodPost, c.url+cacheService+method, header, message, &text); err != nil {
		return answer, err
	}
	if json.Unmarshal(text.Bytes(), &answer) != nil || !answer.OK {
		return answer, errors.New("the cache service refused " + method)
	}
	return answer, nil
}

func (c cacheClient) send(ctx context.Context, method, url string, header http.Header, body []byte, answer io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // the status alone will do
		return fmt.Errorf("%s %s: %s: %s", method, request.URL.Path, response.Status, bytes.TrimSpace(reason))
	}
	_, err = io.Copy(answer, response.Body)
	return err
}
