package docker

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
)

func TestACgroupOfVersion2IsReadAtTheContainersOwnLevel(t *testing.T) {
	const dir = "sys/fs/cgroup/system.slice/docker-abc.scope/"
	root := fstest.MapFS{
		"proc/7/cgroup":        {Data: []byte("0::/system.slice/docker-abc.scope/init\n")},
		"proc/8/cgroup":        {Data: []byte("0::/../docker-abc.scope\n")},
		dir + "memory.current": {Data: []byte("1000\n")},
		dir + "memory.stat":    {Data: []byte("anon 600\ninactive_file 300\nactive_file 50\n")},
		dir + "cpu.stat":       {Data: []byte("usage_usec 3000000\nnr_periods 20\nnr_throttled 5\n")},
	}
	now, ok := findCgroup(root, 7, "abc").read()
	require.True(t, ok)
	assert.Equal(t, backend.Sample{Memory: 650, Span: 2 * time.Second, CPUs: 1.5, Throttled: 0.25}, now.since(cgroupCounters{at: now.at.Add(-2 * time.Second)}))

	assert.Nil(t, findCgroup(root, 7, "def"))
	assert.Nil(t, cgroupOfProcess(root, 8, "abc"))
	delete(root, dir+"memory.current")
	_, ok = findCgroup(root, 7, "abc").read()
	assert.False(t, ok)
}

func TestACgroupIsFoundBesideAnotherOnlyIfItIsThere(t *testing.T) {
	root := fstest.MapFS{
		"proc/7/cgroup": {Data: []byte("4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n")},
		"proc/8/cgroup": {Data: []byte("4:memory:/docker/def\n3:cpu,cpuacct:/docker/def\n")},
		"sys/fs/cgroup/memory/docker/def/memory.stat": {},
	}
	first := findCgroup(root, 7, "abc")
	require.NotNil(t, first.sibling("def"))
	assert.Equal(t, findCgroup(root, 8, "def"), first.sibling("def"))
	assert.Nil(t, first.sibling("123"))
}
