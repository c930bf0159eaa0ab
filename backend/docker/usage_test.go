package docker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const mebibyte = 1 << 20

// write is shell text that makes a file of some MiB.
func write(file string, mib int64) string {
	return fmt.Sprintf("busybox dd if=/dev/zero of=%s bs=1M count=%d 2>/dev/null", file, mib)
}

// hold is shell text that starts a process of some MiB, and waits until it has them.
func hold(mib int) string {
	return fmt.Sprintf(`busybox dd if=/dev/zero bs=%dM count=1 2>/dev/null | { busybox head -c 1 >/dev/null; : >/tmp/held; sleep 600; } >/dev/null 2>&1 &`, mib) +
		` until [ -e /tmp/held ]; do sleep 0.1; done; rm /tmp/held`
}

// engines has Docker 20.10's storage, and the containerd image store.
var engines = map[string]func(testing.TB) *enginetest.Engine{
	"the machine's": func(tb testing.TB) *enginetest.Engine { return enginetest.New(tb, enginetest.Options{}) },
	"current": func(tb testing.TB) *enginetest.Engine {
		return enginetest.NewCurrent(tb, enginetest.Options{ContainerdStore: true})
	},
}

// cachingFixture has a cache at /a.
func cachingFixture(t *testing.T, engine *enginetest.Engine) *fixture {
	t.Helper()
	f := fixtureOn(t, engine, engine.Host, standin.Options{})
	f.Backend = open(t, docker.Options{Host: engine.Host, Caches: []docker.Cache{{Name: "a", Path: "/a"}}})
	return f
}

func (f *fixture) assertDiskUse(name string, mib int, what string) {
	f.Helper()
	used, err := f.DiskUse(f.Context(), name)
	require.NoError(f, err, what)
	assert.InDelta(f, mib*mebibyte, used.Written, mebibyte, what)
}

func TestDiskUseIsWhatAWorkerHasAddedAlsoOnAFullDisk(t *testing.T) {
	t.Parallel()
	for name, start := range engines {
		t.Run(name, func(t *testing.T) {
			engine := start(t)
			f := cachingFixture(t, engine)
			first := f.prepare(profile.Spec{})
			engine.Docker("exec", first.Name, "sh", "-c", write("/a/earlier", 40))
			f.assertDiskUse(first.Name, 40, "a new copy of a cache")
			f.finish(first, ":")
			require.NoError(t, f.Destroy(t.Context(), first.Name))

			req := f.prepare(profile.Spec{})
			f.launchUntil(req, write("/tmp/layer", 10)+";"+write("/a/later", 20)+"; busybox truncate -s 100G /tmp/sparse;"+write("/dev/shm/memory", 5))
			f.assertDiskUse(req.Name, 30, "the layer and the cache's growth, but not holes or memory")

			engine.Docker("exec", req.Name, "sh", "-c", "rm /tmp/sparse")
			info, err := engine.API.Info(t.Context())
			require.NoError(t, err)
			filler := info.DockerRootDir + "/outsider"
			require.Error(t, engine.Command("dd", "if=/dev/zero", "of="+filler, "bs=1M", "count="+strconv.Itoa(enginetest.DiskSize/mebibyte)).Run())
			free, err := f.FreeDiskNow(t.Context())
			require.NoError(t, err)
			assert.Less(t, free, int64(mebibyte))
			f.assertDiskUse(req.Name, 30, "no container can be made")
			require.NoError(t, engine.Command("rm", filler).Run())

			require.NoError(t, f.Destroy(t.Context(), req.Name))
			assert.Empty(t, engine.Docker("ps", "--all", "--quiet"))
		})
	}
}

func TestDiskUseCountsTheLogAndTheSidecarAndSharedFoldersOnce(t *testing.T) {
	t.Parallel()
	f := pairedFixture(t, &docker.Options{})
	req := f.prepare(profile.Spec{})
	f.launchUntil(req, write("_work/shared", 4)+"; inner '"+write("/var/lib/docker/layers", 8)+";"+write("/own", 16)+"'; fill 2000")
	f.assertDiskUse(req.Name, 4+8+16+2, "all four")

	require.NoError(t, f.Stop(t.Context(), req.Name, 0))
	assert.False(t, f.inspect(req.Name+".docker").State.Running, "with no grace the sidecar is killed too")
	f.destroyWithoutTrace(req.Name)
}

func TestDropCachesTakesTheColdestUnusedCopiesUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, enginetest.Options{})
	f := cachingFixture(t, engine)
	var workers []backend.Request
	copies := map[string]string{}
	for _, name := range []string{"cold", "warm", "in use"} {
		req := f.prepare(profile.Spec{})
		engine.Docker("exec", req.Name, "sh", "-c", write("/a/file", 50))
		workers = append(workers, req)
		copies[name] = f.inspect(req.Name).Mounts[0].Name
	}
	for _, req := range workers[:2] {
		f.finish(req, ":")
		require.NoError(t, f.Destroy(t.Context(), req.Name))
	}
	free, err := f.FreeDiskNow(t.Context())
	require.NoError(t, err)
	left := func(req backend.DropRequest) []string {
		_, err := f.DropCaches(t.Context(), req)
		require.NoError(t, err)
		return strings.Fields(engine.Docker("volume", "ls", "--quiet"))
	}

	assert.Len(t, left(backend.DropRequest{Owner: "another", Free: enginetest.DiskSize}), 3)
	assert.Len(t, left(backend.DropRequest{Owner: f.owner, Free: free - 10*mebibyte}), 3)
	assert.ElementsMatch(t, []string{copies["warm"], copies["in use"]}, left(backend.DropRequest{Owner: f.owner, Free: free + 10*mebibyte}))
	assert.Equal(t, []string{copies["in use"]}, left(backend.DropRequest{Owner: f.owner, Free: enginetest.DiskSize}))
	f.finish(workers[2], ":")
	require.NoError(t, f.Destroy(t.Context(), workers[2].Name))
	assert.Equal(t, []string{"/a/file"}, f.job("echo /a/*"), "the copy that was in use serves on")
}

// ends checks that a job's worker is removed for a cause, and returns the message.
func (f *fleet) ends(job *githubtest.Job, cause lifecycle.Cause) string {
	f.Helper()
	pool := f.until("a worker ends with "+string(cause), func(p lifecycle.PoolStatus) bool { return p.Exits[cause] > 0 })
	require.NotNil(f, pool.LastFailure)
	assert.Equal(f, job.State().Runner, pool.LastFailure.Worker)
	assert.Equal(f, cause, pool.LastFailure.Cause)
	f.removed(job.State().Runner)
	return pool.LastFailure.Message
}

func TestTheJobThatFillsTheEnginesDiskEndsAndItsNeighbourGoesOn(t *testing.T) {
	t.Parallel()
	for name, left := range map[string]int64{"nearly": 30, "to the last byte": -1} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, enginetest.Options{}, profile.Capacity{Max: 3})
			neighbour, filler := f.busy(), f.busy()
			f.engine.Docker("exec", neighbour.State().Runner, "sh", "-c", write("/tmp/work", 100))
			free, err := f.FreeDiskNow(t.Context())
			require.NoError(t, err)
			f.engine.Docker("exec", "--detach", filler.State().Runner, "sh", "-c", write("/tmp/bulk", free/mebibyte-left))

			assert.Contains(t, f.ends(filler, lifecycle.CauseOutOfDisk), "this worker was filling it")
			f.engine.Docker("exec", neighbour.State().Runner, "sh", "-c", write("/tmp/more", 100))
			f.succeeds(f.busy())
			f.succeeds(neighbour)
		})
	}
}

// smallHost returns the options of an engine whose containers have some MiB between them.
func smallHost(t *testing.T, mib int) enginetest.Options {
	t.Helper()
	name := "pitcrew-" + uniqueName()
	dir, limit := "/sys/fs/cgroup/memory/"+name, "memory.limit_in_bytes"
	if _, err := os.Stat("/sys/fs/cgroup/cgroup.controllers"); err == nil {
		dir, limit = "/sys/fs/cgroup/"+name, "memory.max"
	}
	if swaps, _ := os.ReadFile("/proc/swaps"); strings.Count(string(swaps), "\n") != 1 {
		t.Skip("skipped: it needs Linux with no swap")
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Skipf("skipped: this user cannot make a cgroup: %v", err)
	}
	t.Cleanup(func() {
		perController, _ := filepath.Glob("/sys/fs/cgroup/*/" + name) // the pattern is valid
		for _, made := range slices.Compact(slices.Sorted(slices.Values(append(perController, dir)))) {
			assert.NoError(t, os.Remove(made))
		}
	})
	require.NoError(t, os.WriteFile(filepath.Join(dir, limit), []byte(strconv.Itoa(mib*mebibyte)), 0))
	return enginetest.Options{Flags: []string{"--cgroup-parent=/" + name}}
}

func TestTheKernelKillsAWorkerWithNoMemoryLimitBeforeALargerOneWithinItsLimit(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, smallHost(t, 300))
	f := fixtureOn(t, engine, engine.Host, standin.Options{})
	neighbour := f.prepare(profile.Spec{Resources: profile.Resources{Memory: 250 * mebibyte}})
	f.launchUntil(neighbour, hold(200))

	greedy := f.prepare(profile.Spec{})
	f.run(greedy, "busybox dd if=/dev/zero of=/dev/null bs=150M count=1")
	exit, err := f.Wait(t.Context(), greedy.Name)
	require.NoError(t, err)
	assert.Equal(t, backend.Exit{Code: 137, OutOfMemory: true}, exit)
	use, err := f.MemoryUse(t.Context(), neighbour.Name)
	require.NoError(t, err)
	assert.InDelta(t, 200*mebibyte, use.Worker, 10*mebibyte)
	assert.EqualValues(t, 300*mebibyte, use.Total)
}

func TestAWorkerThatWasNeverMeasuredIsNotOutOfMemoryBecauseAnotherIs(t *testing.T) {
	t.Parallel()
	engine := enginetest.New(t, smallHost(t, 100))
	f := fixtureOn(t, engine, engine.Host, standin.Options{})
	neighbour, greedy := f.prepare(profile.Spec{}), f.prepare(profile.Spec{})
	f.run(greedy, "busybox dd if=/dev/zero of=/dev/null bs=150M count=1")
	exit, err := f.Wait(t.Context(), greedy.Name)
	require.NoError(t, err)
	require.True(t, exit.OutOfMemory)

	f.run(neighbour, "true")
	exit, err = f.Wait(t.Context(), neighbour.Name)
	require.NoError(t, err)
	assert.Equal(t, backend.Exit{}, exit)
}

func TestOfSeveralJobsWithNoMemoryLimitTheOneThatTakesTheHostEnds(t *testing.T) {
	t.Parallel()
	f := newFleet(t, smallHost(t, 600), profile.Capacity{Max: 2})
	neighbour, greedy := f.busy(), f.busy()
	// The neighbour has the largest process, which is the one that the kernel would kill.
	f.engine.Docker("exec", neighbour.State().Runner, "sh", "-c", "exec >/dev/null 2>&1; "+hold(150))
	use, err := f.MemoryUse(t.Context(), greedy.State().Runner)
	require.NoError(t, err)
	f.engine.Docker("exec", "--detach", greedy.State().Runner, "sh", "-c", write("/dev/shm/bulk", use.Free/mebibyte-20))

	assert.Contains(t, f.ends(greedy, lifecycle.CauseOutOfMemory), "the host was running out of memory")
	use, err = f.MemoryUse(t.Context(), neighbour.State().Runner)
	require.NoError(t, err)
	assert.InDelta(t, 150*mebibyte, use.Worker, 10*mebibyte)
	f.succeeds(neighbour)
}
