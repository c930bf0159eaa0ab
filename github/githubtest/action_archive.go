package githubtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

type commit struct {
	repository string // in lower case
	sha        string
}

// PublishAction commits files to a repository, given as OWNER/NAME, and sets its
// visibility. The SHA depends on the files alone, so an [Action] of that repository
// with the same Files resolves to it, whatever its ref. Anyone can download
// /OWNER/NAME/archive/SHA.tar.gz while the repository is [Public].
//
// A job needs no such call to use an action.
func (s *Server) PublishAction(repository string, files fs.FS, v Visibility) (sha string, err error) {
	sha, err = s.commitFiles(repository, files)
	if err != nil {
		return "", fmt.Errorf("publish %s: %w", repository, err)
	}
	s.SetVisibility(repository, v)
	return sha, nil
}

// commitFiles keeps the archive of files, unless the repository has it.
func (s *Server) commitFiles(repository string, files fs.FS) (sha string, err error) {
	hash := sha1.New()
	if err := writeTree(tar.NewWriter(hash), "tree", files); err != nil {
		return "", err
	}
	at := commit{strings.ToLower(repository), hex.EncodeToString(hash.Sum(nil))}
	s.mu.Lock()
	_, known := s.archives[at]
	s.mu.Unlock()
	if known {
		return at.sha, nil
	}
	archive, err := gitArchive(at, files)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.archives[at] = archive
	return at.sha, nil
}

// gitArchive returns a tar.gz file as `git archive` writes it: a header with the commit, and then one folder.
func gitArchive(at commit, files fs.FS) ([]byte, error) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeXGlobalHeader, Name: "pax_global_header", PAXRecords: map[string]string{"comment": at.sha}})
	if err != nil {
		return nil, err
	}
	if err := writeTree(w, path.Base(at.repository)+"-"+at.sha, files); err != nil {
		return nil, err
	}
	err = errors.Join(w.Close(), compressed.Close())
	return archive.Bytes(), err
}

// writeTree keeps only what git does: names, contents, and whether a file is executable.
func writeTree(w *tar.Writer, top string, files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		header := &tar.Header{Name: path.Join(top, name), Mode: 0o775, ModTime: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
		if entry.IsDir() {
			header.Typeflag = tar.TypeDir
			header.Name += "/"
			return w.WriteHeader(header)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is neither a folder nor a regular file", name)
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		header.Size = int64(len(content))
		if info.Mode()&0o100 == 0 {
			header.Mode = 0o664
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		_, err = w.Write(content)
		return err
	})
}

// getArchive takes no credential, as GitHub's web host takes no token.
func (s *Server) getArchive(r *request) reply {
	sha, isTarball := strings.CutSuffix(r.params["file"], ".tar.gz")
	if !isTarball || s.repositories[r.scopeName()] != Public {
		return pageNotFound()
	}
	return s.sendArchive(r, commit{r.scopeName(), sha})
}

func (s *Server) sendArchive(r *request, at commit) reply {
	archive, found := s.archives[at]
	if !found {
		return pageNotFound()
	}
	rep := reply{status: http.StatusOK, header: http.Header{"Content-Type": {"application/x-gzip"}}}
	return s.archiveTraffic.send(r, rep, io.NewSectionReader(bytes.NewReader(archive), 0, int64(len(archive))), true)
}

// requestedAction returns the action that a runner asks about, or nil unless its job uses one at that step.
func (s *Server) requestedAction(r *request) (action *Action, sha string) {
	var want fakerunner.ActionRequest
	if json.Unmarshal(r.body, &want) != nil {
		return nil, ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.heldJobs[want.Key]
	if j == nil || want.Step < 0 || want.Step >= len(j.spec.Steps) {
		return nil, ""
	}
	return j.spec.Steps[want.Step].Uses, want.SHA
}

// resolveAction tells a runner the commit of an action that its job uses.
func (s *Server) resolveAction(r *request) reply {
	action, _ := s.requestedAction(r)
	if action == nil {
		return pageNotFound()
	}
	sha, err := s.commitFiles(action.repository(), action.Files)
	if err != nil {
		return textReply(http.StatusInternalServerError, err.Error())
	}
	return reply{status: http.StatusOK, body: []byte(sha)}
}

// serveAction sends a runner the archive of an action that its job uses, public or not.
func (s *Server) serveAction(r *request) reply {
	action, sha := s.requestedAction(r)
	if action == nil {
		return pageNotFound()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sendArchive(r, commit{strings.ToLower(action.repository()), sha})
}

func (a *Action) repository() string {
	repository, _, _ := strings.Cut(a.Name, "@")
	return repository
}
