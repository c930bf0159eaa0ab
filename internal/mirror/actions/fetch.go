package actions

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/pitcrew/pitcrew/internal/mirror/store"
)

const (
	maxArchive   = 64 << 20
	maxRedirects = 3
	fetchTimeout = 2 * time.Minute
	// retryAfter spares GitHub a request for each job that uses a private action.
	retryAfter = 10 * time.Minute
)

// A Request says where an archive can be fetched.
type Request struct {
	Site      *url.URL
	Action    Action
	Transport http.RoundTripper
	// MayFollow says whether a redirect stays within GitHub.
	MayFollow func(*url.URL) bool
}

// Want has an archive fetched soon. If too many wait, it is dropped, and a later job asks again.
func (f *Folder) Want(request Request) {
	select {
	case f.wanted <- request:
	default:
	}
}

// fetchOnce does nothing for an archive that is there, or that could not be had a short while ago.
func (f *Folder) fetchOnce(ctx context.Context, request Request) error {
	path := filepath.Join(f.dirOf(request.Site), request.Action.file())
	// Two repositories can share a path, and the failure of one must not count for the other.
	name := request.Site.Host + "/" + request.Action.String()
	lastFailure, _ := f.failed.Get(name)
	if _, err := os.Stat(path); err == nil || time.Since(lastFailure) < retryAfter {
		return nil
	}
	if err := f.fetch(ctx, request, path); err != nil {
		f.failed.Add(name, time.Now())
		return err
	}
	f.markIntact(path)
	return nil
}

func (f *Folder) fetch(ctx context.Context, request Request, path string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	archive, err := request.get(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	file, err := f.store.NewTempFile()
	if err != nil {
		return err
	}
	err = writeChecked(file, archive, request.Action.Commit)
	if err == nil {
		err = makeReadableDir(filepath.Dir(path))
	}
	if err != nil {
		file.Discard()
		return err
	}
	return file.Keep(path)
}

// writeChecked syncs the file, as a runner checks nothing before it unpacks.
func writeChecked(file *store.TempFile, archive io.Reader, commit string) error {
	if err := checkArchive(io.TeeReader(archive, io.NewOffsetWriter(file, 0)), commit); err != nil {
		return err
	}
	return file.Publish()
}

// get sends no credential, so only a public repository answers.
func (r Request) get(ctx context.Context) (io.ReadCloser, error) {
	client := http.Client{Transport: r.Transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects || !r.MayFollow(next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	address := r.Site.JoinPath(r.Action.Owner, r.Action.Repository, "archive", r.Action.Commit+archiveSuffix)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("GitHub answered with status %d", response.StatusCode)
	}
	return http.MaxBytesReader(nil, response.Body, maxArchive), nil
}
