package tart

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"
)

const (
	// releaseRefresh keeps far below the 60 calls an hour that GitHub allows with no token.
	releaseRefresh = time.Hour
	lookUpTimeout  = 30 * time.Second
	maxRelease     = 4 << 20
	maxArchive     = 1 << 30
)

// runnerReleases caches the runner's current archive for each platform. An archive enters the cache only after its
// checksum is verified. Its modification time is when it was last known to be current.
type runnerReleases struct {
	url    string
	client *http.Client
	cache  folder
}

// platform is the guest's, as the runner's archives name it. Tart runs on Apple silicon only.
func (h hardware) platform() string {
	if h.macOS() {
		return "osx-arm64"
	}
	return "linux-arm64"
}

// open returns a platform's archive. While GitHub cannot be asked, that is the last one fetched.
func (rs runnerReleases) open(ctx context.Context, platform string) (*os.File, error) {
	unlock, err := rs.cache.createAndLock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	path := rs.cache.file(platform + ".tar.gz")
	info, err := os.Stat(path)
	cached := err == nil
	if cached && time.Since(info.ModTime()) < releaseRefresh {
		return os.Open(path)
	}
	current, lookUpErr := rs.lookUp(ctx, platform)
	switch {
	case lookUpErr != nil && !cached:
		err = lookUpErr
	case lookUpErr != nil || (cached && checksumOf(path) == current.checksum):
		err = os.Chtimes(path, time.Time{}, time.Now())
	default:
		err = rs.download(ctx, current, path)
	}
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// releaseInfo is GitHub's description of a release.
type releaseInfo struct {
	Tag    string `json:"tag_name"`
	Notes  string `json:"body"`
	Assets []struct {
		Name   string `json:"name"`
		URL    string `json:"browser_download_url"`
		Digest string `json:"digest"`
	} `json:"assets"`
}

type archive struct{ name, url, checksum string }

// archive picks a platform's archive. Its checksum comes from the release notes, or else is the one that GitHub
// computed.
func (r releaseInfo) archive(platform string) (archive, error) {
	name := fmt.Sprintf("actions-runner-%s-%s.tar.gz", platform, strings.TrimPrefix(r.Tag, "v"))
	for _, asset := range r.Assets {
		if asset.Name != name {
			continue
		}
		checksum, published := strings.CutPrefix(asset.Digest, "sha256:")
		if noted := regexp.MustCompile(`<!-- BEGIN SHA ` + platform + ` -->([[:xdigit:]]{64})<`).FindStringSubmatch(r.Notes); noted != nil {
			checksum = noted[1]
			published = true
		}
		if !published {
			return archive{}, fmt.Errorf("the release publishes no SHA-256 for %s", name)
		}
		return archive{name, asset.URL, strings.ToLower(checksum)}, nil
	}
	return archive{}, fmt.Errorf("the release has no %s", name)
}

func (rs runnerReleases) lookUp(ctx context.Context, platform string) (archive, error) {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	body, err := rs.get(ctx, rs.url)
	if err != nil {
		return archive{}, err
	}
	defer body.Close()
	var r releaseInfo
	if err := json.NewDecoder(io.LimitReader(body, maxRelease)).Decode(&r); err != nil {
		return archive{}, fmt.Errorf("read %s: %w", rs.url, err)
	}
	return r.archive(platform)
}

// download needs the cache's lock.
func (rs runnerReleases) download(ctx context.Context, a archive, path string) error {
	body, err := rs.get(ctx, a.url)
	if err != nil {
		return err
	}
	defer body.Close()
	// A fixed name, so that crashes leave one such file at most.
	part, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	defer part.Close()
	if _, err := io.Copy(part, io.LimitReader(body, maxArchive)); err != nil {
		return fmt.Errorf("download %s: %w", a.name, err)
	}
	if err := part.Sync(); err != nil {
		return err
	}
	if got := checksumOf(part.Name()); got != a.checksum {
		return fmt.Errorf("the SHA-256 of %s is %s, but the published one is %s: the download was damaged or altered", a.name, got, a.checksum)
	}
	return os.Rename(part.Name(), path)
}

func (rs runnerReleases) get(ctx context.Context, url string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := rs.client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, fmt.Errorf("%s answered %s", url, resp.Status)
	}
	return resp.Body, nil
}

// checksumOf returns a file's SHA-256, or a word that matches none.
func checksumOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return "unreadable"
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "unreadable"
	}
	return hex.EncodeToString(hash.Sum(nil))
}
