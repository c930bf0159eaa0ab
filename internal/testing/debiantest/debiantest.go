// Package debiantest finds the images, the engine and the packages that .ci/debian builds from Debian's packages.
package debiantest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// A Part is one result of .ci/debian. An image is a tar file of a root file system, as `docker import` takes it.
type Part string

// The parts, by the names that .ci/debian takes as arguments.
const (
	// Daemon is the image of a rootless Docker daemon. It has no user to run it as.
	Daemon Part = "daemon.tar"
	// Engine is the unpacked root file system of a current Docker engine and a registry. Tests must not change it.
	Engine Part = "engine"
	// Runner is an image laid out like the official runner's, without run.sh, bin or any source for apt.
	Runner Part = "runner.tar"
	// Postgres is the image of a PostgreSQL server. Its command is start-postgres, which needs POSTGRES_PASSWORD.
	Postgres Part = "postgres.tar"
	// Container is an image for a `container:` job, with psql and the libraries that the node of [Runner] needs.
	Container Part = "container.tar"
	// Apt is a flat, unsigned repository of all that `packages: [common]` adds to [Runner].
	Apt Part = "apt"
	// Go is a Go toolchain, as a gzipped tar file with one folder, go.
	Go Part = "go.tar.gz"
	// BuildKit is the image of buildkitd, for buildx's container driver.
	BuildKit Part = "buildkit.tar"
)

// Find returns the path of a part, with links resolved.
func Find(part Part) (string, error) {
	home := cmp.Or(os.Getenv("PITCREW_DEBIAN"), "/var/cache/pitcrew-debian")
	path, err := filepath.EvalSymlinks(filepath.Join(home, string(part)))
	if err != nil {
		return "", fmt.Errorf("find %s, which `.ci/debian %s` builds: %w", part, part, err)
	}
	return path, nil
}

// Path is [Find] for a test. Without the part it skips the test, or with CI=true fails it.
func Path(t testing.TB, part Part) string {
	t.Helper()
	path, err := Find(part)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip(err)
	}
	return path
}
