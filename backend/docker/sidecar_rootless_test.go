package docker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheRunnersIDIsTheSameInsideAndOutside(t *testing.T) {
	for runnerID, want := range map[int]string{
		1:      "pitcrew-docker:1:1\npitcrew-docker:100002:65534\n",
		1001:   "pitcrew-docker:100001:1000\npitcrew-docker:1001:1\npitcrew-docker:101002:64534\n",
		65_535: "pitcrew-docker:100001:65534\npitcrew-docker:65535:1\n",
	} {
		assert.Equal(t, want, subordinateIDs(runnerID))
		require.NoError(t, checkRootlessRunner(runnerID, runnerID))
	}
	for _, ids := range [][2]int{{0, 1001}, {1001, 0}, {daemonID, 1001}} {
		assert.Error(t, checkRootlessRunner(ids[0], ids[1]), "%v", ids)
	}
}
