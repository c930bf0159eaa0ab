package docker

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/docker/docker/api/types/container"

	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
)

// relayDir is where worker.sh looks for the relay.
const relayDir = markerDir + "/relay"

const noNodeWarning = noMirrorWarning + "the image has no externals/node*/bin/node next to its run.sh: use an image with a complete runner"

// nodeVersions are the folders of externals that may hold a node, oldest first. The engine cannot list a folder.
var nodeVersions = []string{
	"node20", "node20_alpine", "node22", "node22_alpine", "node24", "node24_alpine", "node26", "node26_alpine", "node28", "node28_alpine",
}

// mirrorRecipe returns what the mirror adds to the digest of an image. It is empty if there is no mirror.
func (s workerSettings) mirrorRecipe() []string {
	if s.mirrorDir == "" {
		return nil
	}
	return []string{digest(fmt.Sprint(scripts.Relay()), scripts.Shim(""), strings.Join(nodeVersions, " "))}
}

// addRelay puts the relay and the shims in a container, and returns the node that runs the relay. That is empty if there is none.
func (e *engine) addRelay(ctx context.Context, id, runnerDir string) (node string, err error) {
	externals := path.Join(runnerDir, externalsDir)
	versions, err := e.addShims(ctx, id, externals)
	if err != nil {
		return "", err
	}
	for _, version := range versions {
		if !strings.HasSuffix(version, "_alpine") { // those are only for a job's container
			node = path.Join(externals, version, "bin", scripts.RealNode)
		}
	}
	entries := []archiveEntry{
		{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: scripts.ExternalsLink, Linkname: externals, Mode: 0o777}},
		{Header: tar.Header{Typeflag: tar.TypeDir, Name: relayDir, Mode: 0o755}},
	}
	for name, text := range scripts.Relay() {
		entries = append(entries, fileEntry(path.Join(relayDir, name), text))
	}
	return node, e.writeFiles(ctx, id, entries)
}

// addShims puts a shim in the place of each node in a container's externals, and returns their versions.
func (e *engine) addShims(ctx context.Context, id, externals string) (versions []string, err error) {
	for _, version := range nodeVersions {
		bin := path.Join(externals, version, "bin")
		found, err := e.keepRealNode(ctx, id, bin)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		shim := fileEntry(path.Join(bin, "node"), scripts.Shim(version))
		shim.Mode = 0o755
		if err := e.writeFiles(ctx, id, []archiveEntry{shim, fileEntry(path.Join(bin, "package.json"), scripts.ShimPackage)}); err != nil {
			return nil, err
		}
		versions = append(versions, version)
	}
	return versions, nil
}

// keepRealNode copies a folder's node to the name by which a shim finds it, and reports whether there is one.
func (e *engine) keepRealNode(ctx context.Context, id, bin string) (bool, error) {
	// An image that was committed from a worker has it already, and its node is a shim.
	kept, err := e.hasFile(ctx, id, path.Join(bin, scripts.RealNode))
	if kept || err != nil {
		return kept, err
	}
	node, _, err := e.resolveLink(ctx, id, path.Join(bin, "node"))
	if err != nil {
		return false, err
	}
	exists, err := e.hasFile(ctx, id, node)
	if !exists {
		return false, err
	}
	return true, e.copyFile(ctx, id, node, path.Join(bin, scripts.RealNode))
}

// copyFile copies a large file within a container. It goes through a temporary
// file, as the engine locks the container while it sends or takes an archive.
func (e *engine) copyFile(ctx context.Context, id, from, to string) error {
	temp, err := os.CreateTemp("", "pitcrew-copy")
	if err != nil {
		return err
	}
	defer temp.Close()
	if err := os.Remove(temp.Name()); err != nil {
		return err
	}
	archive, _, err := e.api.CopyFromContainer(ctx, id, from)
	if err != nil {
		return err
	}
	if err := errors.Join(renameEntry(temp, archive, strings.TrimPrefix(to, "/")), archive.Close()); err != nil {
		return err
	}
	if _, err := temp.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return e.api.CopyToContainer(ctx, id, "/", io.NopCloser(temp), container.CopyToContainerOptions{})
}

// renameEntry copies a tar file of one entry, and gives that another name.
func renameEntry(to io.Writer, from io.Reader, name string) error {
	in := tar.NewReader(from)
	header, err := in.Next()
	if err != nil {
		return err
	}
	header.Name = name
	header.Format = tar.FormatUnknown // the new name may not fit the old one
	out := tar.NewWriter(to)
	if err := out.WriteHeader(header); err != nil {
		return err
	}
	if _, err := io.Copy(out, in); err != nil {
		return err
	}
	return out.Close()
}
