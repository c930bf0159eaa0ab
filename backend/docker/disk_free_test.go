package docker_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/profile"
)

func TestF33TheDiskOfAnEngineOnThisMachineIsMeasuredWithoutAnImage(t *testing.T) {
	t.Parallel()
	info, err := standintest.Engine(t).Info(t.Context())
	require.NoError(t, err)
	pid, _ := os.ReadFile("/run/docker.pid")
	theirs, err := os.Readlink("/proc/" + strings.TrimSpace(string(pid)) + "/ns/mnt")
	ours, _ := os.Readlink("/proc/self/ns/mnt")
	if err != nil || theirs != ours || os.Getenv("DOCKER_HOST") != "" || info.Driver == "overlayfs" {
		t.Skip("skipped: the engine is not known to keep its containers in its root folder on this machine")
	}
	free, err := open(t, docker.Options{}).FreeDisk(t.Context())
	require.NoError(t, err)
	assert.Positive(t, free)
}

func TestF33AnotherEnginesDiskIsUnknownOrItsOwnAndIsRarelyMeasured(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, enginetest.Options{})
	proxy := enginetest.NewProxy(t, engine.Host)
	// Its root folder exists here too, on this machine's disk.
	for _, host := range []string{engine.Host, proxy.Host} {
		f := fixtureOn(t, engine, host, standin.Options{})
		_, err := f.FreeDisk(t.Context())
		require.ErrorContains(t, err, "there is no image yet")

		f.request(profile.Spec{})
		free, err := f.FreeDisk(t.Context())
		require.NoError(t, err)
		assert.InEpsilon(t, enginetest.DiskSize, free, 0.1)
		calls := proxy.Calls()
		again, err := f.FreeDisk(t.Context())
		require.NoError(t, err)
		assert.Equal(t, free, again)
		assert.Equal(t, calls, proxy.Calls())
	}

	f := fixtureOn(t, engine, engine.Host, standin.Options{ShellOnly: true})
	f.request(profile.Spec{})
	_, err := f.FreeDisk(t.Context())
	require.ErrorContains(t, err, `"df"`)
	assert.Empty(t, f.containers())
}

func TestF33AnEngineOnThisMachineIsRecognisedBehindAProxy(t *testing.T) {
	t.Parallel()
	engine := standintest.Engine(t)
	info, err := engine.Info(t.Context())
	require.NoError(t, err)
	if _, err := os.ReadDir(info.DockerRootDir + "/image"); err != nil || info.Driver == "overlayfs" {
		t.Skip("skipped: this user cannot see the engine's images in its root folder")
	}
	// The image has no df to measure with.
	f := newFixture(t, docker.Options{Host: enginetest.NewProxy(t, engine.DaemonHost()).Host}, standin.Options{ShellOnly: true})
	f.request(profile.Spec{})
	free, err := f.FreeDisk(t.Context())
	require.NoError(t, err)
	assert.Positive(t, free)
}

func TestFreeDiskIsThatOfTheFullerOfTheContainersDiskAndTheVolumes(t *testing.T) {
	t.Parallel()
	const small = 200 << 20
	for _, folder := range []string{"volumes", "containerd"} {
		engine := enginetest.NewCurrent(t, enginetest.Options{ContainerdStore: true})
		info, err := engine.API.Info(t.Context())
		require.NoError(t, err)
		engine.Stop()
		output, err := engine.Command("mount", "-t", "tmpfs", "-o", "size="+strconv.Itoa(small), "tmpfs", info.DockerRootDir+"/"+folder).CombinedOutput()
		require.NoError(t, err, "%s", output)
		engine.Start()

		f := fixtureOn(t, engine, engine.Host, standin.Options{})
		f.request(profile.Spec{})
		free, err := f.FreeDisk(t.Context())
		require.NoError(t, err)
		assert.InEpsilon(t, small, free, 0.1, folder)
		assert.Empty(t, engine.Docker("volume", "ls", "--quiet"))
	}
}
