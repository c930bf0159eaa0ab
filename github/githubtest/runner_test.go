package githubtest_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func TestRunnerTakesOneJobAndIsRemoved(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		job := c.Queue(githubtest.JobSpec{
			Repository: "acme/app", Labels: []string{"linux"}, Name: "test", Duration: time.Minute, Result: githubtest.Failed,
		})
		set.receive(1)
		p := set.start("r1")
		assert.Zero(c, <-p.exit)
		assert.Equal(c, `
√ Connected to GitHub

Current runner version: '2.336.0'
2000-01-01 00:00:00Z: Listening for Jobs
2000-01-01 00:00:00Z: Running job: test
2000-01-01 00:01:00Z: Job test completed with result: Failed
`, p.output())
		assert.Equal(c, "r1", job.State().Runner)
		end := set.receive(1).events()[1]
		assert.Equal(c, event{MessageType: "JobCompleted", JobID: end.JobID, RunnerName: "r1", Result: "failed"}, end)
		c.refused(404, "AgentNotFoundException", set.call("DELETE", p.path, ""))
	})
}

func TestJITConfigWorksOnce(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		run := func(config string) string {
			var out strings.Builder
			assert.Zero(c, githubtest.RunRunner(c.Context(), c.http, config, &out))
			return out.String()
		}
		job, p := c.pool().busy()
		assert.Contains(c, run(p.config), "A session for this runner already exists.")
		job.Cancel()
		<-p.exit
		assert.Contains(c, p.output(), "result: Canceled")
		assert.Contains(c, run(p.config), "registration has been deleted")
		assert.Contains(c, run("nonsense"), "not valid")
	})
}

func TestOnlyARunnerWithNoJobCanBeRemoved(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		_, busy := set.busy()
		idle := set.start("r2")
		c.refused(409, "AgentExistsException", set.register("r2"))
		assert.Equal(c, map[string]int{
			"totalAvailableJobs": 0, "totalAcquiredJobs": 0, "totalAssignedJobs": 1, "totalRunningJobs": 1,
			"totalRegisteredRunners": 2, "totalBusyRunners": 1, "totalIdleRunners": 1,
		}, set.onSession("PATCH").Statistics)
		c.refused(400, "JobStillRunningException", set.call("DELETE", busy.path, ""))
		assert.False(c, c.DropRunner("r1"))
		c.want(204, set.call("DELETE", idle.path, ""))
		assert.Zero(c, <-idle.exit)
		assert.Contains(c, idle.output(), "no longer exists on the server")
	})
}

func TestStoppedRunnerLosesItsJobAndStaysBusyForAWhile(t *testing.T) {
	simulate(t, githubtest.Options{LostJobDelay: 30 * time.Second}, func(c client) {
		set := c.pool()
		job, p := set.busy()
		p.stop()
		job.Finish()
		assert.Equal(c, 143, <-p.exit)
		assert.Equal(c, githubtest.Lost, job.State().Phase)
		c.want(400, set.call("DELETE", p.path, ""))
		assert.Equal(c, "failed", set.receive(1).events()[0].Result)
		assert.Empty(c, c.Runners())
	})
}

func TestJobCompletedEarlyRunsOn(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		job, p := set.busy()
		assert.True(c, job.CompleteEarly())
		assert.Equal(c, []string{"JobCompleted"}, set.receive(1).kinds())
		assert.Equal(c, githubtest.Running, job.State().Phase)
		job.Finish()
		assert.Zero(c, <-p.exit)
		c.want(202, set.poll(1))
	})
}

func TestGhostsAndStrangersGetNoJob(t *testing.T) {
	simulate(t, githubtest.Options{}, func(c client) {
		set := c.pool()
		dropped, offline := set.start("dropped"), set.start("offline")
		set.start("stopped").stop()
		assert.True(c, c.DropRunnerSilently("dropped"))
		assert.True(c, c.MarkOffline("offline"))
		assert.True(c, c.AddForeignRunner("acme", "foreign"))
		job := c.job()
		set.receive(1)
		synctest.Wait()
		assert.Equal(c, githubtest.Assigned, job.State().Phase)
		assert.Empty(c, dropped.exit)
		assert.Empty(c, offline.exit)
		assert.Contains(c, set.call("GET", offline.path, "").raw, `"status":"offline"`)
		assert.Equal(c, 3, set.call("GET", agents, "").Count)
		assert.Equal(c, 1, set.call("GET", agents+"?agentName=foreign", "").Count)
	})
}

func TestRunnerFaults(t *testing.T) {
	const stays = 143 // until it is stopped
	for _, tc := range []struct {
		fault      githubtest.RunnerFault
		selfUpdate bool
		exit       int
		line       string
		phase      githubtest.Phase
	}{
		{githubtest.Outdated, false, 7, "is deprecated and cannot receive messages", githubtest.Assigned},
		{githubtest.Outdated, true, 0, "result: Succeeded", githubtest.Succeeded},
		{githubtest.UpdateFails, false, 7, "is deprecated and cannot receive messages", githubtest.Assigned},
		{githubtest.UpdateFails, true, 0, "Runner update in progress", githubtest.Assigned},
		{githubtest.OutdatedSlowly, true, 0, "result: Succeeded", githubtest.Succeeded},
		{githubtest.Crash, false, 0, "An error occurred", githubtest.Assigned},
		{githubtest.NeverConnect, false, stays, "Runner connect error", githubtest.Assigned},
		{githubtest.CrashInJob, false, 137, "Running job", githubtest.Lost},
		{githubtest.HangAfterJob, false, stays, "result: Succeeded", githubtest.Succeeded},
	} {
		simulate(t, githubtest.Options{}, func(c client) {
			c.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return tc.fault })
			set, job := c.pool(), c.job()
			if tc.selfUpdate {
				set.call("PATCH", set.path, `{"runnerSetting":{"disableUpdate":false}}`)
			}
			job.Finish()
			set.receive(1)
			p := set.start("r1")
			p.stop()
			assert.Equal(c, tc.exit, <-p.exit, tc.fault)
			assert.Contains(c, p.output(), tc.line, tc.fault)
			assert.Equal(c, tc.phase, job.State().Phase, tc.fault)
		})
	}
}

func TestRunnerThatExitsLaterWithNoJob(t *testing.T) {
	for _, tc := range []struct {
		fault      githubtest.RunnerFault
		after      time.Duration
		exit       int
		registered int
	}{
		{githubtest.JobGone, time.Second, 0, 0},
		{githubtest.OutdatedSlowly, 30 * time.Second, 7, 1},
	} {
		simulate(t, githubtest.Options{}, func(c client) {
			c.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return tc.fault })
			set, job := c.pool(), c.job()
			set.receive(1)
			started := time.Now()
			p := set.start("r1")
			assert.Contains(c, p.output(), "Listening for Jobs", tc.fault)
			assert.Equal(c, tc.exit, <-p.exit, tc.fault)
			assert.Equal(c, tc.after, time.Since(started), tc.fault)
			assert.Len(c, c.Runners(), tc.registered, tc.fault)
			assert.Equal(c, githubtest.Assigned, job.State().Phase, tc.fault)
		})
	}
}

func TestRunnerThatSkipsItsJobListensOnAndGetsNoOther(t *testing.T) {
	t.Setenv("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT", "1")
	simulate(t, githubtest.Options{}, func(c client) {
		c.InterceptRunners(func(githubtest.Runner) githubtest.RunnerFault { return githubtest.SkipJob })
		set := c.pool()
		p := set.start("r1")
		first, second := c.job(), c.job()
		set.receive(1)
		synctest.Wait()
		assert.Equal(c, githubtest.Canceled, first.State().Phase)
		assert.Equal(c, githubtest.Assigned, second.State().Phase)
		assert.Empty(c, c.Runners())
		assert.Empty(c, p.exit)
		assert.Contains(c, p.output(), "[RUNNER 2000-01-01 00:00:00Z INFO Runner] Skipping message Job")
		assert.NotContains(c, p.output(), "Running job")
	})
}
