package docker

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
)

// An archiveEntry is a file, folder or link to put in a container. Its name is an absolute path.
type archiveEntry struct {
	tar.Header
	content string
}

func fileEntry(name, content string) archiveEntry {
	return archiveEntry{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644}, content}
}

func (e *engine) writeFiles(ctx context.Context, id string, entries []archiveEntry) error {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, file := range entries {
		file.Name = strings.TrimPrefix(file.Name, "/")
		file.Size = int64(len(file.content))
		file.ModTime = time.Now()
		if err := w.WriteHeader(&file.Header); err != nil {
			return fmt.Errorf("pack %s: %w", file.Name, err)
		}
		if _, err := io.WriteString(w, file.content); err != nil {
			return fmt.Errorf("pack %s: %w", file.Name, err)
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	return e.api.CopyToContainer(ctx, id, "/", &archive, container.CopyToContainerOptions{})
}

// resolveLink returns where a path in a container leads, and whether it exists.
func (e *engine) resolveLink(ctx context.Context, id, name string) (target string, exists bool, err error) {
	stat, err := e.api.ContainerStatPath(ctx, id, name)
	if cerrdefs.IsNotFound(err) {
		return name, false, nil
	}
	return cmp.Or(stat.LinkTarget, name), err == nil, err
}

// readFile returns the text of a container's file, and its path with links resolved. The text is empty if there is
// no such file.
func (e *engine) readFile(ctx context.Context, id, name string) (text, target string, err error) {
	const maxSize = 16 << 20
	target, exists, err := e.resolveLink(ctx, id, name)
	if !exists {
		return "", target, err
	}
	stream, stat, err := e.api.CopyFromContainer(ctx, id, target)
	if cerrdefs.IsNotFound(err) {
		return "", target, nil
	}
	if err != nil {
		return "", target, err
	}
	defer stream.Close()
	if stat.Size > maxSize {
		return "", target, fmt.Errorf("its %s has %d bytes, and the limit is %d", name, stat.Size, maxSize)
	}
	archive := tar.NewReader(stream)
	if _, err := archive.Next(); err != nil {
		return "", target, fmt.Errorf("read %s: %w", name, err)
	}
	content, err := io.ReadAll(archive)
	return string(content), target, err
}

// copyFolder copies a folder to the same path in another container. In the source it may be a link.
func (e *engine) copyFolder(ctx context.Context, fromID, toID, dir string) error {
	target, _, err := e.resolveLink(ctx, fromID, dir)
	if err != nil {
		return err
	}
	archive, _, err := e.api.CopyFromContainer(ctx, fromID, target+"/.")
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := e.writeFiles(ctx, toID, []archiveEntry{{Header: tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755}}}); err != nil {
		return err
	}
	return e.api.CopyToContainer(ctx, toID, dir, archive, container.CopyToContainerOptions{})
}

func (e *engine) hasFile(ctx context.Context, id, path string) (bool, error) {
	_, err := e.api.ContainerStatPath(ctx, id, path)
	if cerrdefs.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// hasProgram looks for a program in the folders of a PATH, which may be empty.
func (e *engine) hasProgram(ctx context.Context, id, searchPath, name string) (bool, error) {
	for dir := range strings.SplitSeq(cmp.Or(searchPath, "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"), ":") {
		exists, err := e.hasFile(ctx, id, path.Join("/", dir, name))
		if exists || err != nil {
			return exists, err
		}
	}
	return false, nil
}
