package docker

import (
	"fmt"
	"path"
	"slices"

	"github.com/pitcrew/pitcrew/internal/backend/hostpath"
)

const tempDir = "/tmp"

// sharedDirs returns the folders that a worker and its sidecar have in common, so
// that a path which a job names to its daemon means the same to both. Each is a new
// volume, into which the engine copies what the image has there at every start.
func (s workerSettings) sharedDirs(found imageContents) []string {
	dirs := []string{socketDir, path.Join(found.runnerDir, workDir)}
	// The sidecar's image has its own copy of the image's externals, which are large.
	if !found.hasExternals {
		dirs = append(dirs, path.Join(found.runnerDir, externalsDir))
	}
	var optional []string
	if found.hasTempDir {
		optional = append(optional, tempDir)
	}
	if !found.hasToolCache { // the image's own tools may be gigabytes
		optional = append(optional, found.toolCache())
	}
	for _, dir := range optional {
		if !s.mountsOver(dir, imageLayout{Home: found.user.home}) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// mountsOver reports whether an option mounts something on a folder, or above it.
func (s workerSettings) mountsOver(dir string, l imageLayout) bool {
	for _, target := range s.targets() {
		if hostpath.Within(dir, l.expand(target)) {
			return true
		}
	}
	return false
}

// whyNoSelfUpdate is empty if a runner could update itself. To do so it renames bin and externals, which fails for a mount.
func (s workerSettings) whyNoSelfUpdate(l imageLayout) string {
	if l.RunnerDir == "" {
		return "" // no option mounts anything
	}
	externals := path.Join(l.RunnerDir, externalsDir)
	if slices.Contains(l.Shared, externals) {
		return fmt.Sprintf("with docker_in_jobs, %s is a volume unless the image has it: put a current runner in the image", externals)
	}
	for _, dir := range []string{path.Join(l.RunnerDir, "bin"), externals} {
		if s.mountsOver(dir, l) {
			return fmt.Sprintf("a mount, tmpfs or cache covers %s: remove that, or use a newer image", dir)
		}
	}
	return ""
}
