package githubtest_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func TestSetNameIsUniqueWithinItsGroup(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	set := c.pool()
	c.refused(400, "RunnerScaleSetExistsException", set.call("POST", sets, `{"name":"pool"}`))
	assert.Zero(t, c.want(200, set.call("GET", "/_apis/runtime/runnergroups/?groupName=gpu", "")).Count)

	id := c.AddRunnerGroup(githubtest.RunnerGroup{Scope: "acme", Name: "GPU"})
	assert.Equal(t, 1, set.call("GET", "/_apis/runtime/runnergroups/?groupName=gpu", "").Count)
	c.want(200, set.call("POST", sets, fmt.Sprintf(`{"name":"pool","runnerGroupId":%d}`, id)))
	assert.Equal(t, 1, set.call("GET", sets+"?runnerGroupId=1&name=pool", "").Count)

	other := c.signIn("other")
	assert.Zero(t, c.want(200, other.call("GET", sets, "")).Count)
	c.want(404, other.call("GET", set.path, ""))
}

func TestUpdateIgnoresLabels(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	set := c.pool()
	c.want(200, set.call("PATCH", set.path, `{"labels":[{"name":"new"}],"runnerSetting":{"disableUpdate":false}}`))
	assert.Equal(t, []string{"pool", "linux"}, c.ScaleSets()[0].Labels)
	assert.True(t, c.ScaleSets()[0].SelfUpdate)
}

func TestOldEnterpriseServerDropsLabelsAndSendsBOMs(t *testing.T) {
	c := newClient(t, githubtest.Options{Acquire: true, DropExtraLabels: true, BOM: true})
	set := c.pool()
	assert.Equal(t, []string{"pool"}, c.ScaleSets()[0].Labels)
	assert.True(t, strings.HasPrefix(c.want(409, set.open()).raw, bom))

	set.signedIn.URL, _, _ = strings.Cut(set.signedIn.URL, "?")
	c.want(400, set.call("GET", sets, ""))
}

func TestSetCannotBeDeletedUnderAJob(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		job, _ := set.busy()
		c.refused(400, "JobStillRunningException", set.call("DELETE", set.path, ""))
		job.Finish()
		c.want(204, set.call("DELETE", set.path, ""))
		assert.Empty(c, c.ScaleSets())
	})
}

func TestVanishedSetGivesBackItsJobsAndOrphansItsRunners(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set, job := c.pool(), c.job()
		set.receive(1)
		orphan := c.want(200, set.register("r1"))
		poll := set.openPoll()
		assert.False(c, c.DeleteScaleSet("no-such-set"))
		assert.True(c, c.DeleteScaleSet("pool"))
		c.refused(404, "RunnerScaleSetNotFoundException", <-poll)
		c.refused(404, "RunnerScaleSetNotFoundException", set.open())

		go githubtest.RunRunner(c.Context(), c.http, orphan.EncodedJITConfig, new(process))
		assert.EqualValues(c, 100000001, c.pool().receive(1).MessageID)
		time.Sleep(time.Minute)
		assert.Equal(c, githubtest.Assigned, job.State().Phase)
		assert.True(c, c.Runners()[0].Online)
	})
}

func TestStatisticsCanBeSkewed(t *testing.T) {
	c := newClient(t, githubtest.Options{})
	set := c.pool()
	c.job()
	for _, tc := range []struct{ delta, want int }{{math.MinInt, 0}, {15, 16}, {0, 1}} {
		c.SkewStatistics("pool", tc.delta)
		assert.Equal(t, tc.want, set.receive(1).assigned())
	}
}
