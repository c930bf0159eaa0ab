package fakerunner

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// installAction follows the real runner's ActionManager.
func (r *jobRun) installAction(ctx context.Context, step int, log io.Writer) error {
	action := r.job.Steps[step].Uses
	if r.folders.temporary != "" {
		if err := linkNode(r.folders.node(action.Using)); err != nil {
			return err
		}
	}
	dir := r.folders.action(action)
	if exists(dir) {
		return nil
	}
	sha, err := r.client.resolveAction(ctx, step)
	if err != nil {
		return err
	}
	fmt.Fprintf(log, "Download action repository '%s@%s' (SHA:%s)\n", action.Repository, action.Ref, sha)
	archive, cached := r.cachedArchive(action.Repository, sha)
	if !cached {
		archive, err = r.client.downloadAction(ctx, step, sha)
		if err != nil {
			return err
		}
	}
	if err := unpackAction(archive, r.folders.actions, dir); err != nil {
		return err
	}
	r.console.worker("ActionManager").info("Finished getting action repository.")
	return nil
}

// cachedArchive looks in the folder that the runner's operator may have filled. Nothing checks what is there.
func (r *jobRun) cachedArchive(repository, sha string) (archive []byte, found bool) {
	dir := os.Getenv("ACTIONS_RUNNER_ACTION_ARCHIVE_CACHE")
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, false
	}
	trace := r.console.worker("ActionManager")
	trace.info("Check if action archive '%s@%s' already exists in cache directory '%s'", repository, sha, dir)
	file := filepath.Join(dir, strings.ReplaceAll(repository, "/", "_"), sha+".tar.gz")
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return nil, false
	}
	trace.info("Found action archive '%s' in cache directory '%s'", file, dir)
	archive, err := os.ReadFile(file)
	if err != nil {
		trace.print("ERR ", fmt.Sprintf("Failed to copy action archive '%s' to '%s'. Error: %v", file, r.folders.actions, err))
		return nil, false
	}
	return archive, true
}

// unpackAction makes the archive's one top folder dir. It works in a new folder under parent.
func unpackAction(archive []byte, parent, dir string) error {
	staging, err := os.MkdirTemp(parent, "_temp_")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := extract(archive, staging); err != nil {
		return fmt.Errorf("extract its archive: %w", err)
	}
	entries, err := os.ReadDir(staging)
	if err != nil {
		return err
	}
	folders := slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() })
	if len(folders) != 1 {
		return fmt.Errorf("its archive contains '%d' directories", len(folders))
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	return os.Rename(filepath.Join(staging, folders[0].Name()), dir)
}

// extract does the work of `tar -xzf`, which a stand-in image lacks.
func extract(archive []byte, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	files := tar.NewReader(plain)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes after the end of the tar file.
			_, err := io.Copy(io.Discard, plain)
			return err
		}
		if err != nil {
			return err
		}
		if err := extractEntry(root, header, files); err != nil {
			return err
		}
	}
}

func extractEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name := filepath.Clean(header.Name)
	switch header.Typeflag {
	case tar.TypeXGlobalHeader:
		return nil
	case tar.TypeDir:
		return root.MkdirAll(name, 0o777)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, header.FileInfo().Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// linkNode puts the node on PATH where a runner has its own.
func linkNode(at string) error {
	if exists(at) {
		return nil
	}
	node, err := exec.LookPath("node")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(at), 0o777); err != nil {
		return err
	}
	return os.Symlink(node, at)
}
