package swarm_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
)

const (
	// registryAddress is on each node's own loopback.
	registryAddress = "127.0.0.1:5000"
	pushedImage     = registryAddress + "/acme/runner"
	manifestType    = "application/vnd.docker.distribution.manifest.v2+json"
)

// A registry holds one image's objects by the last element of their paths, for a user who has logged in.
type registry map[string][]byte

// push moves an image from a node into a registry, and returns its digest too.
func push(t *testing.T, node *enginetest.Node, tag string) (registry, string) {
	t.Helper()
	saved, err := node.API.ImageSave(t.Context(), []string{tag})
	require.NoError(t, err)
	defer saved.Close()
	files := map[string][]byte{}
	for archive := tar.NewReader(saved); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		files[header.Name], err = io.ReadAll(archive)
		require.NoError(t, err)
	}
	var index []struct {
		Config string
		Layers []string
	}
	require.NoError(t, json.Unmarshal(files["manifest.json"], &index))
	require.Len(t, index[0].Layers, 1)
	_, err = node.API.ImageRemove(t.Context(), tag, image.RemoveOptions{})
	require.NoError(t, err)

	r := registry{"v2": nil}
	describe := func(kind, file string) string {
		return fmt.Sprintf(`{"mediaType": "application/vnd.docker.%s", "size": %d, "digest": %q}`, kind, len(files[file]), r.put(files[file]))
	}
	r["latest"] = fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, manifestType,
		describe("container.image.v1+json", index[0].Config), describe("image.rootfs.diff.tar.gzip", index[0].Layers[0]))
	return r, r.put(r["latest"])
}

func (r registry) put(object []byte) string {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(object))
	r[digest] = object
	return digest
}

func (r registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	object, found := r[path.Base(req.URL.Path)]
	switch _, password, _ := req.BasicAuth(); {
	case password != "right":
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	case !found:
		http.NotFound(w, req)
	default:
		w.Header().Set("Content-Type", manifestType)
		w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256(object)))
		http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(object))
	}
}

// logIn does what `docker login` does, in a folder of the test's own.
func logIn(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	config := `{"auths": {"` + registryAddress + `": {"username": "ada", "password": "right"}}}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600))
}
