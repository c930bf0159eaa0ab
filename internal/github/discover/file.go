package discover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

const maxFile = 1 << 20

var errTooLarge = errors.New("it is over the limit of 1 MiB: shorten it, or correct path")

// A File is a file in a repository. It is safe for concurrent use.
type File struct {
	client    *access.Client
	path, ref string
	last      atomic.Pointer[scaleset.Entry]
}

// NewFile returns the file at path in the repository opts.URL. The ref is a
// branch, tag or commit; empty means the default branch. It does no I/O.
func NewFile(opts github.Options, path, ref string) (*File, error) {
	client, err := connect(opts, access.Repository, "a repository: write https://HOST/OWNER/REPO")
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(strings.Split(strings.TrimSpace(path), "/"), func(name string) bool { return name == "" || name == "." })
	if len(names) == 0 || slices.Contains(names, "..") {
		return nil, fmt.Errorf(`path %q names no file in %s: write it from the repository's root and without "..", as in ci/profiles.yml`, path, client.At)
	}
	f := &File{client: client, path: strings.Join(names, "/"), ref: strings.TrimSpace(ref)}
	f.last.Store(new(scaleset.Entry))
	return f, nil
}

// Fetch returns the file's present content, of at most 1 MiB. The caller may change it.
func (f *File) Fetch(ctx context.Context) (content []byte, err error) {
	entry, err := f.client.Entry(ctx, f.path, f.ref, *f.last.Load())
	if err != nil {
		err = f.explain(ctx, err)
	} else {
		f.last.Store(&entry)
		err = unusable(entry)
	}
	if err != nil {
		return nil, fmt.Errorf("%q in %s: %w", f.path, f.client.At, err)
	}
	return bytes.Clone(entry.Content), nil
}

// unusable says why an entry is not a file to read, if so.
func unusable(entry scaleset.Entry) error {
	switch {
	case entry.Type == "dir":
		return errors.New("it is a folder: add the file's name to path")
	case entry.Type != "file":
		return errors.New("it is a submodule, or a link that leads to no file of this repository: set repo and path to the file itself")
	case len(entry.Content) > maxFile || entry.Encoding == "none":
		return errTooLarge
	}
	return nil
}

func (f *File) explain(ctx context.Context, err error) error {
	if e, ok := errors.AsType[*scaleset.Error](err); ok && e.Op == scaleset.OpReadFile {
		switch {
		case e.Status == http.StatusForbidden && strings.Contains(e.Message, "blobs up to"): // over 100 MB
			return errTooLarge
		case e.Status == http.StatusNotFound && strings.HasPrefix(e.Message, "No commit found"):
			return fmt.Errorf("there is no branch, tag or commit %q: correct ref, or leave it out for the default branch", f.ref)
		case e.Status == http.StatusNotFound:
			// GitHub answers the same for a missing file and for a repository that it hides.
			_, err = f.client.Public(ctx)
			if err == nil {
				return fmt.Errorf("there is no such file on %s: push it there, or correct path (it is case-sensitive)", f.where())
			}
		}
	}
	return f.client.Explain(err, access.Need{To: "read the files of", Classic: "repo", Fine: `the repository permission "Contents" (read)`})
}

func (f *File) where() string {
	if f.ref == "" {
		return "the default branch"
	}
	return fmt.Sprintf("%q", f.ref)
}
