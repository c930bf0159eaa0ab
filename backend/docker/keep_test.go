package docker_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/profile"
)

func TestKeptFilesOutliveTheirWorkerWithoutItsSecretsOrCaches(t *testing.T) {
	t.Parallel()
	const runScript = `#!/bin/sh
for file in .runner .credentials .credentials_rsaparams; do echo "$ACTIONS_RUNNER_INPUT_JITCONFIG" >$file; done
echo in-layer >report; echo in-volume >/data/report; echo in-cache >/cache/report
`
	f := &fixture{
		TB: t, api: standintest.Engine(t), owner: uniqueName(),
		Backend: open(t, docker.Options{Caches: []docker.Cache{{Name: "c", Path: "/cache"}}, Env: map[string]profile.Secret{"KEY": profile.NewSecret("secret-env")}}),
		image:   standintest.Image(t, standin.Options{RunScript: runScript, User: "root", Changes: []string{"VOLUME /data"}}),
	}
	ctx := context.WithoutCancel(t.Context())
	t.Cleanup(func() { assert.NoError(t, f.Prune(ctx, backend.PruneRequest{Owner: f.owner})) })
	req := f.prepare(profile.Spec{Name: "small", Prerun: profile.Hook{Script: ": secret-hook"}, Resources: profile.Resources{Memory: 64 << 20}})
	t.Cleanup(func() { assert.NoError(t, f.RemoveKept(ctx, req.Name)) })
	keep := backend.KeepRequest{Name: req.Name, Until: time.Now().Add(time.Hour).Truncate(time.Second).UTC()}
	require.ErrorContains(t, f.Keep(ctx, keep), "still running")
	f.run(req, "secret-config")
	_, err := f.Wait(ctx, req.Name)
	require.NoError(t, err)

	require.ErrorIs(t, f.Keep(ctx, backend.KeepRequest{Name: req.Name, LeaveFree: 1 << 60}), backend.ErrNoRoom)
	require.NoError(t, f.Keep(ctx, keep))
	require.NoError(t, f.Keep(ctx, backend.KeepRequest{Name: req.Name}), "a second call changes nothing")
	require.NoError(t, f.Destroy(ctx, req.Name))

	later := open(t, docker.Options{})
	workers, err := later.List(ctx, f.owner)
	require.NoError(t, err)
	assert.Empty(t, workers)
	kept, err := later.ListKept(ctx, f.owner)
	require.NoError(t, err)
	require.Len(t, kept, 1)
	assert.Equal(t, backend.Kept{Worker: req.Name, Profile: "small", Since: kept[0].Since, Until: keep.Until}, kept[0])

	var output strings.Builder
	look := []string{"sh", "-c", "cat report /data/report .runner .credentials .credentials_rsaparams; ls /cache; env"}
	status, err := later.OpenKept(ctx, backend.ShellRequest{Name: req.Name, Command: look, Stdout: &output, Stderr: &output})
	require.NoError(t, err)
	assert.Zero(t, status)
	assert.Regexp(t, `^in-layer\nin-volume\n\w+=`, output.String())
	assert.NotContains(t, output.String(), "secret")

	holder := f.inspect(req.Name + ".kept")
	assert.True(t, holder.HostConfig.NetworkMode.IsNone())
	assert.EqualValues(t, 64<<20, holder.HostConfig.Memory)
	require.Len(t, holder.Mounts, 1)
	next := f.prepare(profile.Spec{Name: "small"})
	output.Reset()
	_, err = f.OpenShell(ctx, backend.ShellRequest{Name: next.Name, Command: []string{"cat", "/cache/report"}, Stdout: &output, Stderr: &output})
	require.NoError(t, err)
	assert.Equal(t, "in-cache\n", output.String(), "the next worker gets the cache")

	require.NoError(t, later.RemoveKept(ctx, req.Name))
	_, err = f.api.VolumeInspect(ctx, holder.Mounts[0].Name)
	assert.True(t, cerrdefs.IsNotFound(err), err)
	_, err = f.api.ImageInspect(ctx, holder.Image)
	assert.True(t, cerrdefs.IsNotFound(err), err)
	_, err = later.OpenKept(ctx, backend.ShellRequest{Name: req.Name, Stdout: io.Discard, Stderr: io.Discard})
	require.ErrorIs(t, err, backend.ErrNotFound)
}

func TestKeptFilesHaveTheWorkFolderThatASidecarShared(t *testing.T) {
	t.Parallel()
	f := pairedFixture(t, &docker.Options{})
	ctx := context.WithoutCancel(t.Context())
	req := f.prepare(profile.Spec{Prerun: profile.Hook{Script: "inner 'echo from the daemon >/home/runner/_work/report'"}})
	t.Cleanup(func() { assert.NoError(t, f.RemoveKept(ctx, req.Name)) })
	f.run(req, "exit 0")
	_, err := f.Wait(ctx, req.Name)
	require.NoError(t, err)
	volumes := f.inspect(req.Name).Mounts
	require.NoError(t, f.Keep(ctx, backend.KeepRequest{Name: req.Name}))
	require.NoError(t, f.Destroy(ctx, req.Name))

	var output strings.Builder
	_, err = f.OpenKept(ctx, backend.ShellRequest{Name: req.Name, Command: []string{"cat", "report"}, Stdout: &output, Stderr: &output})
	require.NoError(t, err)
	assert.Equal(t, "from the daemon\n", output.String())

	require.NoError(t, f.RemoveKept(ctx, req.Name))
	require.NotEmpty(t, volumes)
	for _, v := range volumes {
		_, err = f.api.VolumeInspect(ctx, v.Name)
		assert.True(t, cerrdefs.IsNotFound(err), v.Destination)
	}
}
