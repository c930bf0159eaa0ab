package peers

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// ran returns a job of run 7 that was seen, and ended, at a minute.
func ran(id, result string, minute int) history.Job {
	at := time.Date(2026, 3, 1, 9, minute, 0, 0, time.UTC)
	return history.Job{Job: github.Job{ID: id, Name: id, RunID: 7, Runner: "worker-" + id, Result: result}, Seen: at, Ended: at}
}

// reportOf is a host's report, with the details of its first job.
func reportOf(jobs ...history.Job) *jobreport.Report {
	r := &jobreport.Report{Entry: history.Entry{Job: &jobs[0]}}
	if jobs[0].Runner != "" {
		r.Worker = &history.Worker{Name: jobs[0].Runner}
	}
	for _, j := range jobs {
		if len(jobs) > 1 {
			r.Matches = append(r.Matches, jobreport.Match{Job: j})
		}
	}
	return r
}

func TestTheJobsOfSeveralHostsMakeOneReport(t *testing.T) {
	lapsed := ran("test", "lapsed", 9)
	lapsed.Runner = ""
	again := ran("retry", "succeeded", 8)
	again.Name = "test"
	later := ran("push", "succeeded", 8)
	later.RunID = 8
	run, pull := history.Query{RunID: 7}, history.Query{PullRequest: 3}

	for name, c := range map[string]struct {
		query history.Query
		a, b  *jobreport.Report
		want  string
	}{
		"on a peer":             {run, nil, reportOf(ran("test", "failed", 1)), "[test@b] shows test@b"},
		"spread over both":      {run, reportOf(ran("lint", "failed", 2)), reportOf(ran("test", "failed", 1)), "[test@b lint@a] shows test@b"},
		"none failed":           {run, reportOf(ran("lint", "succeeded", 1)), reportOf(ran("test", "succeeded", 2)), "[lint@a test@b]"},
		"lapsed on one":         {run, reportOf(lapsed), reportOf(ran("test", "failed", 1)), "[test@b] shows test@b"},
		"one host, asked twice": {run, reportOf(ran("test", "failed", 1)), reportOf(ran("test", "failed", 1)), "[test@a] shows test@a"},
		"run again on a peer":   {run, reportOf(ran("test", "failed", 1)), reportOf(again), "[test@a retry@b]"},
		"a later run on a peer": {pull, reportOf(ran("test", "failed", 1)), reportOf(later), "[push@b] shows push@b"},
	} {
		search := joinSearch(c.query, []answer[jobAnswer]{{value: jobAnswer{"a", c.a}}, {value: jobAnswer{"b", c.b}}})
		var jobs []string
		for _, m := range search.Jobs() {
			jobs = append(jobs, m.Job.ID+"@"+m.Host)
		}
		got := fmt.Sprint(jobs)
		if r := search.Report; r.Job != nil {
			got += " shows " + r.Job.ID + "@" + r.Host
		}
		assert.Equal(t, c.want, got, name)
	}
}

func notHere(context.Context, history.Query) (jobreport.Report, error) {
	return jobreport.Report{}, history.ErrNotFound
}

func peerWith(t *testing.T, found jobAnswer) Peer {
	body, err := json.Marshal(found)
	require.NoError(t, err)
	return peerAt(t, saying(http.StatusOK, string(body)))
}

func TestAJobThatIsFoundIsNotHeldUpByASilentPeer(t *testing.T) {
	silent := peerAt(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	group := Group{Name: "here", Peers: []Peer{silent, peerWith(t, jobAnswer{"b", reportOf(ran("test", "failed", 1))})}}
	search, err := group.FindJob(t.Context(), "worker-test", notHere)
	require.NoError(t, err)
	assert.Equal(t, "b", search.Report.Host)
	assert.Empty(t, search.Unknown)
}

func TestAPeersWorkerIsFoundThoughItHadNoJob(t *testing.T) {
	idle := &jobreport.Report{Entry: history.Entry{Worker: &history.Worker{Name: "idle"}}}
	search, err := Group{Name: "here", Peers: []Peer{peerWith(t, jobAnswer{"b", idle})}}.FindJob(t.Context(), "idle", notHere)
	require.NoError(t, err)
	assert.Equal(t, "b", search.Report.Host)
	assert.Empty(t, search.Jobs())
}

func TestNonsenseDoesNotMeanThatAPeerLacksTheJob(t *testing.T) {
	for _, peer := range []Peer{
		peerAt(t, saying(http.StatusOK, `{}`)),
		peerWith(t, jobAnswer{"b", &jobreport.Report{}}),
		peerWith(t, jobAnswer{"b", reportOf(ran(strings.Repeat("x", maxCodes), "failed", 1))}),
		servingPeer(t, API{Name: func() string { return "has no history" }}),
	} {
		search, err := Group{Name: "here", Peers: []Peer{peer}}.FindJob(t.Context(), "7", notHere)
		require.NoError(t, err)
		assert.Nil(t, search.Report)
		assert.Equal(t, []string{"here"}, names(search.Answered))
		assert.Equal(t, []string{peer.address()}, names(search.Unknown))
	}
}
