package enginetest_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/versions"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
)

func TestEnginesAreApartKeepTheirImagesAndLeaveNothing(t *testing.T) {
	var socket, namespace string
	t.Run("two engines", func(t *testing.T) {
		first, second := enginetest.New(t, enginetest.Options{}), enginetest.New(t, enginetest.Options{})
		socket, namespace = strings.TrimPrefix(first.Host, "unix://"), first.NetworkNamespace()
		networks := map[string]bool{}
		for _, path := range []string{"/proc/self/ns/net", namespace, second.NetworkNamespace()} {
			id, err := os.Readlink(path)
			require.NoError(t, err)
			networks[id] = true
		}
		assert.Len(t, networks, 3)

		tag := first.Image(standin.Options{})
		for _, end := range []func(){first.Stop, first.Kill} {
			end()
			_, err := first.API.Ping(t.Context())
			require.Error(t, err)
			first.Start()
			_, err = first.API.ImageInspect(t.Context(), tag)
			require.NoError(t, err)
		}
		images, err := second.API.ImageList(t.Context(), image.ListOptions{})
		require.NoError(t, err)
		assert.Empty(t, images)
	})
	if socket == "" {
		t.Skip("skipped: no engine ran")
	}
	assert.NoFileExists(t, socket)
	assert.NoFileExists(t, namespace)
}

func TestACurrentEngineRunsAnImageFromItsRegistryOnItsBridge(t *testing.T) {
	engine := enginetest.NewCurrent(t, enginetest.Options{ContainerdStore: true, Bridge: true, OnDisk: true})
	info, err := engine.API.Info(t.Context())
	require.NoError(t, err)
	assert.True(t, versions.GreaterThanOrEqualTo(info.ServerVersion, "26"), info.ServerVersion)
	assert.Contains(t, info.DriverStatus, [2]string{"driver-type", "io.containerd.snapshotter.v1"})

	require.NoError(t, engine.AddAddress("192.0.2.1"))
	listener := engine.Listen("192.0.2.1:80")
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	}()

	busybox, err := exec.LookPath("busybox")
	require.NoError(t, err)
	archive := filepath.Join(t.TempDir(), "root.tar")
	engine.Docker("create", "--name=source", engine.Image(standin.Options{Programs: map[string]string{"/bin/wget": busybox}}), "sh")
	engine.Docker("export", "--output", archive, "source")
	tag := engine.StartRegistry().Host + "/acme/client"
	require.NoError(t, engine.Import(archive, tag, `ENTRYPOINT ["/bin/wget", "-qO-"]`))
	require.NoError(t, engine.Push(tag))
	engine.Docker("rmi", tag)
	engine.Docker("pull", tag)
	assert.Equal(t, "hello", engine.Docker("run", tag, "http://192.0.2.1/"))
}
