package enginetest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/enginetest"
	"github.com/pitcrew/pitcrew/internal/standin"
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
