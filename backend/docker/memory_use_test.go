package docker

import (
	"errors"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
)

func TestMemoryIsReadFromCgroupV2UnderTheTightestLimitAboveIt(t *testing.T) {
	const slice, scope = "sys/fs/cgroup/ci.slice/", "sys/fs/cgroup/ci.slice/docker-abc123.scope/"
	root := fstest.MapFS{}
	for name, text := range map[string]string{
		"proc/meminfo":           "MemTotal:  16 kB\nMemAvailable:   10 kB\nSwapTotal: 2 kB\nSwapFree: 1 kB\n",
		"proc/7/cgroup":          "0::/ci.slice/docker-abc123.scope\n",
		slice + "memory.max":     "max\n",
		slice + "memory.current": "7000\n",
		slice + "memory.stat":    "active_file 600\ninactive_file 400\n",
		scope + "memory.current": "3000\n",
		scope + "memory.stat":    "shmem 1000\ninactive_file 500\n",
		scope + "memory.events":  "oom 0\noom_kill 2\n",
	} {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	group := findCgroup(root, 99, "abc123").memory() // the engine numbers processes differently
	use, err := group.use()
	require.NoError(t, err)
	assert.Equal(t, backend.MemoryUse{Worker: 2500, Free: 11 << 10, Total: 18 << 10}, use)
	assert.EqualValues(t, 2, group.oomKills())

	root[slice+"memory.max"].Data = []byte("8000\n")
	use, err = group.use()
	require.NoError(t, err)
	assert.Equal(t, backend.MemoryUse{Worker: 2500, Free: 2000 + 1<<10, Total: 8000 + 2<<10}, use)

	_, err = findCgroup(root, 7, "elsewhere").memory().use()
	require.ErrorIs(t, err, errors.ErrUnsupported)
}

// Each job has 1000 bytes of its own in memory and 4000 in swap. The rest is the kernel's cache of files and their names.
func TestAJobsSwapCountsAndTheKernelsCachesDoNot(t *testing.T) {
	for version, tc := range map[string]struct {
		table, parent, limit string
		files                map[string]string
	}{
		"v1": {"4:memory:/ci/abc123\n", "sys/fs/cgroup/memory/ci/", "memory.limit_in_bytes", map[string]string{
			"memory.usage_in_bytes":      "7900\n",
			"memory.kmem.usage_in_bytes": "6000\n",
			"memory.stat":                "total_inactive_file 900\ntotal_swap 4000\n",
		}},
		"v2": {"0::/ci/abc123\n", "sys/fs/cgroup/ci/", "memory.max", map[string]string{
			"memory.current":      "7900\n",
			"memory.swap.current": "4300\n",
			"memory.stat":         "inactive_file 900\nslab_reclaimable 6000\nswapcached 300\n",
		}},
	} {
		root := fstest.MapFS{
			"proc/meminfo":       {Data: []byte("MemTotal: 16 kB\nMemAvailable: 10 kB\nSwapTotal: 5 kB\nSwapFree: 0 kB\n")},
			"proc/7/cgroup":      {Data: []byte(tc.table)},
			tc.parent + tc.limit: {Data: []byte("8000\n")},
		}
		for name, text := range tc.files {
			root[tc.parent+name] = &fstest.MapFile{Data: []byte(text)}
			root[tc.parent+"abc123/"+name] = &fstest.MapFile{Data: []byte(text)}
		}
		use, err := findCgroup(root, 7, "abc123").memory().use()
		require.NoError(t, err, version)
		assert.Equal(t, backend.MemoryUse{Worker: 5000, Free: 7000, Total: 8000 + 5<<10}, use, version)
	}
}

func TestZFSsCacheCountsAsFreeDownToItsMinimum(t *testing.T) {
	for size, free := range map[string]int64{"9000": 1024 + 7000, "1500": 1024} {
		root := fstest.MapFS{
			"proc/meminfo":  {Data: []byte("MemTotal: 16 kB\nMemAvailable: 1 kB\n")},
			"proc/7/cgroup": {Data: []byte("0::/abc123\n")},
			"proc/spl/kstat/zfs/arcstats": {Data: []byte(
				"9 1 0x01 147 39984 5 8\nname   type data\nc_min  4    2000\nc_max  4    12000\nsize   4    " + size + "\ndata_size 4 100\n")},
			"sys/fs/cgroup/abc123/memory.current": {Data: []byte("3000\n")},
			"sys/fs/cgroup/abc123/memory.stat":    {},
		}
		use, err := findCgroup(root, 7, "abc123").memory().use()
		require.NoError(t, err)
		assert.Equal(t, free, use.Free, "with a cache of %s", size)
	}
}
