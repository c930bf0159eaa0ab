package alert

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A phase is some minutes of the same view, which begin with some events.
type phase struct {
	minutes int
	view    view
	events  []lifecycle.Event
}

// play decides once a minute, and returns each notice with its minute.
func play(on []Kind, phases ...phase) (told []string) {
	w, minute := newWatch(on, 15*time.Minute), 0
	for _, p := range phases {
		for _, e := range p.events {
			w.hear(e)
		}
		for range p.minutes {
			p.view.now = epoch.Add(time.Duration(minute) * time.Minute)
			for _, n := range w.decide(p.view) {
				told = append(told, fmt.Sprintf("%d %s %s", minute, n.state(), n.title()))
			}
			minute++
		}
	}
	return told
}

func pool(c lifecycle.Condition, r admission.Reason, waiting int) lifecycle.PoolStatus {
	return lifecycle.PoolStatus{Profile: "linux", Scope: "acme", SpecHash: "a", Health: lifecycle.Health{Condition: c, Reason: r, Detail: "why"}, Waiting: &waiting}
}

func seeing(pools ...lifecycle.PoolStatus) view {
	return view{status: &lifecycle.Status{Pools: pools}}
}

func failedJobs(from, to int) (events []lifecycle.Event) {
	for id := from; id < to; id++ {
		events = append(events, lifecycle.Event{Kind: lifecycle.JobCompleted, Profile: "linux", Job: github.Job{ID: strconv.Itoa(id), Result: "failed"}})
	}
	return events
}

func ended(cause lifecycle.Cause, job string) lifecycle.Event {
	return lifecycle.Event{Kind: lifecycle.WorkerEnded, Profile: "linux", Worker: lifecycle.WorkerStatus{Cause: cause, SpecHash: "a", Job: github.Job{ID: job}}}
}

func TestWhatIsToldAndWhen(t *testing.T) {
	ready, failing := pool(lifecycle.Ready, "", 0), pool(lifecycle.Failing, lifecycle.ReasonGitHub, 0)
	expiring, renewed := ready, ready
	expiring.CredentialExpires, renewed.SpecHash = epoch.Add(14*24*time.Hour+3*time.Minute), "b"
	well, ill, lowDisk := seeing(ready), seeing(failing), seeing(pool(lifecycle.Withheld, lifecycle.ReasonLowDisk, 0))
	outdated := []lifecycle.Event{ended(lifecycle.CauseOutdated, "")}

	for name, c := range map[string]struct {
		phases []phase
		want   []string
	}{
		"brief failures are not told": {[]phase{{4, ill, nil}, {1, well, nil}, {4, ill, nil}, {9, well, nil}}, nil},
		"a lasting failure is told once, for all scopes": {
			[]phase{{60, seeing(failing, ready, failing), nil}, {60, well, nil}},
			[]string{"5 firing linux: failing", "60 resolved linux: no longer failing"},
		},
		"a removed profile is resolved": {
			[]phase{{6, ill, nil}, {2, seeing(), nil}}, []string{"5 firing linux: failing", "6 resolved linux: no longer failing"},
		},
		"unknown resolves nothing": {
			[]phase{{6, ill, nil}, {9, view{}, nil}, {9, view{status: &lifecycle.Status{ShuttingDown: true}}, nil}},
			[]string{"5 firing linux: failing"},
		},
		"withheld is not failing, whatever its reason": {
			[]phase{{9, seeing(pool(lifecycle.Withheld, admission.Queued, 2)), nil}, {9, seeing(pool(lifecycle.Withheld, admission.AtMax, 1)), nil}, {1, well, nil}},
			[]string{"15 firing linux: jobs have been withheld too long", "18 resolved linux: jobs are no longer withheld"},
		},
		"a low disk stays low behind a failure": {
			[]phase{{30, lowDisk, nil}, {3, ill, nil}, {1, lowDisk, nil}, {1, well, nil}},
			[]string{"0 firing linux: the disk is low", "34 resolved linux: the disk is no longer low"},
		},
		"a token is told 14 days ahead": {
			[]phase{{9, seeing(expiring), nil}, {1, well, nil}},
			[]string{"3 firing linux: the GitHub token expires within 14 days", "9 resolved linux: the expiring token is no longer in use"},
		},
		"an outdated runner lasts until its image is replaced": {
			[]phase{{60, well, outdated}, {1, seeing(renewed), nil}},
			[]string{"5 firing linux: the runner is outdated", "60 resolved linux: the outdated runner is no longer in use"},
		},
		"an outdated runner that a pull cures is not told": {[]phase{{2, well, outdated}, {30, seeing(renewed), nil}}, nil},
		"forwarding is behind from five minutes": {
			[]phase{{2, view{lag: new(4 * time.Minute)}, nil}, {2, view{lag: new(5 * time.Minute)}, nil}, {2, view{}, nil}, {1, view{lag: new(time.Second)}, nil}},
			[]string{"2 firing log forwarding is behind", "6 resolved log forwarding has caught up"},
		},
		"a flood of failed jobs is summed up, without repeats": {
			[]phase{{1, well, failedJobs(0, 1)}, {1, well, failedJobs(0, 300)}, {60, well, failedJobs(200, 501)}},
			[]string{"0 firing linux: 1 job failed", "10 firing linux: 500 jobs failed", "20 resolved linux: no more jobs have failed"},
		},
		"a shutdown does not wait for the digest": {
			[]phase{{1, well, failedJobs(0, 1)}, {1, view{last: true}, failedJobs(1, 3)}},
			[]string{"0 firing linux: 1 job failed", "1 firing linux: 2 jobs failed"},
		},
		"workers are lost if removed, or killed under a job": {
			[]phase{{11, well, []lifecycle.Event{
				ended(lifecycle.CauseLost, ""), ended(lifecycle.CauseOutOfMemory, "1"),
				ended(lifecycle.CauseCrashed, ""), ended(lifecycle.CauseFinished, "2"), ended(lifecycle.CauseTerminated, "3"),
			}}},
			[]string{"0 firing linux: 2 workers lost", "10 resolved linux: no more workers have been lost"},
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, play(Kinds(), c.phases...)) })
	}
}

func TestOnlyTheChosenKindsAreTold(t *testing.T) {
	told := play([]Kind{DiskLow}, phase{30, seeing(pool(lifecycle.Withheld, lifecycle.ReasonLowDisk, 4)), failedJobs(0, 2)})
	assert.Equal(t, []string{"0 firing linux: the disk is low"}, told)
}

func TestAFaultThatFlapsIsToldOnce(t *testing.T) {
	w, told := newWatch(Kinds(), time.Hour), 0
	for i := range 100 {
		v := []view{seeing(pool(lifecycle.Withheld, lifecycle.ReasonLowDisk, 0)), seeing(pool(lifecycle.Ready, "", 0))}[i%2]
		v.now = epoch.Add(time.Duration(i) * interval)
		told += len(w.decide(v))
	}
	assert.Equal(t, 1, told)
}

func TestAFigureThatIsUnknownResolvesNothing(t *testing.T) {
	withheld := pool(lifecycle.Withheld, lifecycle.ReasonLowDisk, 2)
	unknown := withheld
	unknown.Waiting, unknown.SpecHash = nil, ""
	told := play([]Kind{JobsWithheld, RunnerOutdated},
		phase{20, seeing(withheld), []lifecycle.Event{ended(lifecycle.CauseOutdated, "")}}, phase{20, seeing(unknown), nil})
	assert.Equal(t, []string{"5 firing linux: the runner is outdated", "15 firing linux: jobs have been withheld too long"}, told)
}
