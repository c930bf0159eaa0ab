package workflow

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pitcrew/pitcrew/internal/testing/debiantest"
)

// The engine pulls from the registry itself, and a job's daemon through the server.
const (
	runnerImage    = registryAddress + "/runner"
	daemonImage    = registryAddress + "/daemon"
	postgresImage  = filesAddress + "/postgres"
	containerImage = filesAddress + "/container"
	buildkitImage  = filesAddress + "/buildkit"
)

const (
	runnerDir = "/home/runner"
	// containerMarker is a file that only the image of the `container:` job has.
	containerMarker = "/etc/container-job"
	certificateFile = "/etc/ssl/certs/bench.pem"
)

// An image is a root file system from .ci/debian, with a few more files.
type image struct {
	name   string
	base   debiantest.Part
	files  map[string][]byte
	config oci.ImageConfig
}

// images returns all that the workflow pulls. Where to find packages and which registry
// to trust are in the images, as they are in public ones, so that the config names neither.
func images(tools toolkit, listener, certificate []byte) []image {
	runnerFiles := map[string][]byte{
		runnerDir + "/bin/Runner.Listener":   listener,
		"/etc/apt/sources.list.d/bench.list": []byte("deb [trusted=yes] " + filesURL + "/apt ./\n"),
	}
	for name, content := range tools.scripts {
		runnerFiles[path.Join(runnerDir, name)] = content
	}
	trust := map[string][]byte{certificateFile: certificate}
	return []image{
		{name: runnerImage, base: debiantest.Runner, files: runnerFiles, config: oci.ImageConfig{
			User:       "runner",
			WorkingDir: runnerDir,
			Env:        []string{"DEBIAN_FRONTEND=noninteractive", "RUNNER_MANUALLY_TRAP_SIG=1", "ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT=1"},
		}},
		{name: daemonImage, base: debiantest.Daemon, files: trust},
		{name: postgresImage, base: debiantest.Postgres, config: oci.ImageConfig{Cmd: []string{"start-postgres"}}},
		{name: containerImage, base: debiantest.Container, files: map[string][]byte{containerMarker: nil, certificateFile: certificate}, config: oci.ImageConfig{
			Env: []string{"NODE_EXTRA_CA_CERTS=" + certificateFile},
		}},
		{name: buildkitImage, base: debiantest.BuildKit, files: trust, config: oci.ImageConfig{
			Entrypoint: []string{"buildkitd"},
			Volumes:    map[string]struct{}{"/var/lib/buildkit": {}},
		}},
	}
}

func (i image) push(ctx context.Context, to registry) error {
	basePath, err := debiantest.Find(i.base)
	if err != nil {
		return err
	}
	base, err := os.Open(basePath)
	if err != nil {
		return err
	}
	defer base.Close()
	added, err := layer(i.files)
	if err != nil {
		return err
	}
	i.config.Env = append(i.config.Env, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	if err := to.push(ctx, path.Base(i.name), i.config, base, bytes.NewReader(added)); err != nil {
		return fmt.Errorf("push %s: %w", i.name, err)
	}
	return nil
}

// layer returns a tar file of executable files, and of their folders.
func layer(files map[string][]byte) ([]byte, error) {
	headers := map[string]*tar.Header{}
	for name, content := range files {
		headers[name] = &tar.Header{Typeflag: tar.TypeReg, Size: int64(len(content))}
		for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
			headers[dir] = &tar.Header{Typeflag: tar.TypeDir}
		}
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		header := headers[name]
		header.Name = strings.TrimPrefix(name, "/")
		header.Mode = 0o755
		// As in the official image.
		if strings.HasPrefix(name, runnerDir) {
			header.Uid = 1001
			header.Gid = 123
		}
		if name == runnerDir {
			header.Mode = 0o777
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}
