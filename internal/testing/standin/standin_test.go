package standin_test

import (
	"bytes"
	"context"
	"os"
	"testing"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
)

func TestAnImageRunsHostProgramsWithOrWithoutBusybox(t *testing.T) {
	api := standintest.Engine(t)
	self, err := os.Executable()
	require.NoError(t, err)
	for name, shellOnly := range map[string]bool{"tools": false, "shell only": true} {
		t.Run(name, func(t *testing.T) {
			tag := standintest.Image(t, standin.Options{
				ShellOnly: shellOnly,
				Programs:  map[string]string{"/usr/bin/tests": self},
				RunScript: "#!/bin/sh\ntests -test.list=TestRemove; id -u 2>/dev/null",
			})
			made, err := api.ContainerCreate(t.Context(), &container.Config{Image: tag, Cmd: []string{"/home/runner/run.sh"}},
				&container.HostConfig{NetworkMode: "none"}, nil, nil, "")
			require.NoError(t, err)
			defer func() {
				assert.NoError(t, api.ContainerRemove(context.WithoutCancel(t.Context()), made.ID, container.RemoveOptions{Force: true}))
			}()
			conn, err := api.ContainerAttach(t.Context(), made.ID, container.AttachOptions{Stream: true, Stdout: true})
			require.NoError(t, err)
			defer conn.Close()
			require.NoError(t, api.ContainerStart(t.Context(), made.ID, container.StartOptions{}))

			var output bytes.Buffer
			_, err = stdcopy.StdCopy(&output, &output, conn.Reader)
			require.NoError(t, err)
			want := "TestRemoveLeavesNothing\n"
			if !shellOnly {
				want += "1001\n"
			}
			assert.Equal(t, want, output.String())
		})
	}
}

func TestRemoveLeavesNothing(t *testing.T) {
	api := standintest.Engine(t)
	image, err := standin.Build(t.Context(), standin.Options{})
	require.NoError(t, err)
	made, err := api.ContainerCreate(t.Context(), &container.Config{Image: image.Tag, Cmd: []string{"sh"}}, nil, nil, nil, "")
	require.NoError(t, err)
	child, err := api.ContainerCommit(t.Context(), made.ID, container.CommitOptions{})
	require.NoError(t, err)
	require.NoError(t, api.ContainerRemove(t.Context(), made.ID, container.RemoveOptions{}))

	require.NoError(t, image.Remove(t.Context()))
	for _, name := range []string{image.Tag, child.ID} {
		_, err := api.ImageInspect(t.Context(), name)
		assert.True(t, cerrdefs.IsNotFound(err), "%s: %v", name, err)
	}
}
