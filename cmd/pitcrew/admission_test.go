package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/testing/standin/standintest"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

const competing = `github: {url: %q}
listen: off
admission: {budget: 3, lock_dir: locks}
profiles:
  build: &worker {image: %q, docker: {network: host}, max: 9}
  lint: {<<: *worker, admission: {reserved: 1}}
`

func (h host) output(args ...string) string {
	out, err := h.command(args...).CombinedOutput()
	require.NoError(h, err, "%s", out)
	h.Logf("%s", out)
	return string(out)
}

func TestAReservedProfileStartsUnderAFloodAndTheEngineStaysWithinTheBudget(t *testing.T) {
	const flood = 5
	engine, image := standintest.Engine(t), runnerImage(t)
	h := newHost(t, engine.DaemonHost())
	require.NoError(t, os.WriteFile(filepath.Join(h.dir, "pitcrew.yml"), fmt.Appendf(nil, competing, h.url, image), 0o600))
	happened, broken := engine.Events(t.Context(), events.ListOptions{
		Since: strconv.FormatInt(time.Now().Unix(), 10),
		Filters: filters.NewArgs(
			filters.Arg("label", "pitcrew.standin="+image),
			filters.Arg("label", "pitcrew.profile"), // the container that measures the disk has the image too
			filters.Arg("event", "start"), filters.Arg("event", "die"),
		),
	})
	manager, expect := h.start()
	h.awaitStatus(`build .* ready\nlint .* ready`)

	var jobs []*githubtest.Job
	queue := func(label string) {
		job := h.github.Queue(githubtest.JobSpec{Repository: "acme/app", Labels: []string{label}})
		t.Cleanup(job.Finish)
		jobs = append(jobs, job)
	}
	for range flood {
		queue("build")
	}
	h.awaitStatus(`build +2 +0 +0 +0 +[1-9]\+ +withheld`)
	assert.Regexp(t, `(?s)units +3 +2 +1 +0 +0 +0\n.*lint +start at once, for 1 worker`, h.output("status"))
	assert.Regexp(t, `(?s)needs +1 unit more\n +held by +build: 2 units.*fair share`, h.output("explain", "build"))
	assert.Contains(t, h.output("explain", "build", "--json"), `"reason": "reserved"`)

	// No job ends until it is told to, so nothing is released for this one.
	queue("lint")
	h.awaitStatus(`build +2 .*\nlint +1 `)

	var status lifecycle.Status
	require.NoError(t, json.Unmarshal([]byte(h.output("status", "--json")), &status))
	refusal, _ := h.command("admission", "forget", status.Owner).CombinedOutput()
	assert.Contains(t, string(refusal), "is running")

	for _, job := range jobs {
		job.Finish()
	}
	var starts []string
	running, peak := map[string]int{}, map[string]int{}
	for len(starts) < len(jobs) || running["all"] > 0 {
		select {
		case e := <-happened:
			name, step := e.Actor.Attributes["pitcrew.profile"], -1
			if e.Action == events.ActionStart {
				starts, step = append(starts, name), 1
			}
			for _, key := range []string{name, "all"} {
				running[key] += step
				peak[key] = max(peak[key], running[key])
			}
		case err := <-broken:
			require.FailNow(t, "the engine's events ended", err)
		case <-time.After(patience):
			require.FailNow(t, "the flood did not drain", "started %v", starts)
		}
	}
	expect(syscall.SIGTERM, "send SIGTERM again")
	require.NoError(t, manager.Wait())

	assert.Equal(t, []string{"build", "build", "lint"}, starts[:3])
	assert.Equal(t, map[string]int{"all": 3, "build": 2, "lint": 1}, peak)
	for _, job := range jobs {
		assert.Equal(t, githubtest.Succeeded, job.State().Phase)
	}
}

func TestForgettingAnAbsentOwnerFreesItsLeases(t *testing.T) {
	h := newHost(t, "")
	budget := profile.Quantities{profile.Units: 2}
	held := func(owner string, pools ...admission.Pool) float64 {
		member, err := admission.FileLock(h.dir).Join(t.Context(), admission.JoinRequest{Owner: owner})
		require.NoError(t, err)
		decision, err := member.Sync(t.Context(), admission.State{Budget: budget, Pools: pools})
		require.NoError(t, err)
		require.NoError(t, member.Close())
		return decision.Budget[0].Held
	}
	held("gone", admission.Pool{Profile: "build", Leases: []admission.Leases{{Cost: budget, Working: 1}}})
	require.InDelta(t, 2, held("other"), 0)
	assert.Contains(t, h.output("admission", "forget", "gone", "--lock-dir", "."), "Removed owner gone")
	assert.Zero(t, held("other"))
}
