package console_test

import (
	"errors"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

var tags = regexp.MustCompile(`<[^>]*>`)

// read returns the words on a page.
func (f *fleet) read(t *testing.T, path string) string {
	t.Helper()
	w := f.get(path)
	require.Equal(t, http.StatusOK, w.Code, w.Body.String())
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(w.Body.String(), " "))), " ")
}

// links returns the addresses of the links on a page whose markup continues with after.
func (f *fleet) links(path, after string) (addresses []string) {
	for _, match := range regexp.MustCompile(`href="([^"]*)"`+after).FindAllStringSubmatch(f.get(path).Body.String(), -1) {
		addresses = append(addresses, html.UnescapeString(match[1]))
	}
	return addresses
}

func assertShows(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		assert.Contains(t, page, text)
	}
}

func TestOverviewAccountsForTheBudgetAndGivesReasons(t *testing.T) {
	f := newFleet(t, "")
	assertShows(t, f.read(t, "/"),
		"Jobs running 7 Jobs waiting 3 Idle workers 1 and 1 starting Stopped workers 3",
		"Held 48GiB of which lent 8GiB Reserved 8GiB Set aside 16GiB Free 24GiB",
		"withheld Busy 1 Idle 0 Starting 0 Stopped 0 Waiting 3",
		"Next in line, needs 4 more cpus", "Until enough running jobs end", "Guarantee Start at once",
	)
	assertShows(t, f.get("/").Body.String(), `class="held" x="0%" width="62.5%"`, `class="lent" x="62.5%" width="12.5%"`, `class="aside" x="87.5%" width="12.5%"`)
}

func TestOverviewShowsUnknownAsUnknown(t *testing.T) {
	f := newFleet(t, "")
	f.change(func(s *lifecycle.Status) error {
		s.Budget, s.Pools[1].Workers, s.Pools[1].Waiting, s.Pools[1].Guarantee = nil, nil, nil, ""
		return nil
	})
	assertShows(t, f.read(t, "/"), "The budget is unknown", "Jobs running 6+ Jobs waiting ?", "Busy ? Idle ? Starting ? Stopped ? Waiting ?", "Guarantee Unknown")
}

func TestBarOfAnExceededBudgetStaysInItsBox(t *testing.T) {
	f := newFleet(t, "")
	f.change(func(s *lifecycle.Status) error {
		s.Budget = []admission.Usage{{Quantity: "cpus", Total: 6, Held: 8}, {Quantity: "gpus"}}
		return nil
	})
	page := f.get("/").Body.String()
	assertShows(t, page, `class="held" x="0%" width="100%"`, `class="mark" x1="75%"`, "exceed the budget by 2")
	assert.NotContains(t, page, "NaN")
}

func TestOverviewNamesAHolderThatIsAnotherProcess(t *testing.T) {
	f := newFleet(t, "")
	f.change(func(s *lifecycle.Status) error {
		s.Budget = []admission.Usage{{Quantity: "cpus", Total: 6, Held: 3, Holders: []admission.Holder{
			{Profile: "linux", Amount: 1}, {Profile: "mac", Amount: 2, Owner: "0a1b", Absent: true},
		}}}
		return nil
	})
	assertShows(t, f.read(t, "/"), "linux 1 · mac of owner 0a1b (stopped or stuck) 2")
}

func TestAProfileOutlivesItsHistory(t *testing.T) {
	f := newFleet(t, t.TempDir())
	require.NoError(t, f.History.Close())
	assertShows(t, f.read(t, "/profiles/linux-small"), "History cannot be read:", "The week ahead")
}

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	f := newFleet(t, t.TempDir())
	f.Config = func() string { return "" }
	f.change(func(s *lifecycle.Status) error {
		s.Budget, s.Pools = []admission.Usage{}, nil
		return nil
	})
	assertShows(t, f.read(t, "/"), "Set admission.budget", "Add a profile")
	assertShows(t, f.read(t, "/jobs"), "No jobs yet", "runs-on")
	assertShows(t, f.read(t, "/jobs?result=failed"), "Widen the filters")
	assertShows(t, f.read(t, "/profiles/linux-small"), "runs-on: linux-small")
	assertShows(t, f.read(t, "/config"), "pitcrew run --config")

	off := newFleet(t, "")
	assertShows(t, off.read(t, "/jobs"), "History is off")
	assertShows(t, off.read(t, "/profiles/linux-small"), "History is off", "The week ahead")
	assertShows(t, off.get("/jobs/1/log").Body.String(), "History is off")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		assign(store, "linux-small", github.Job{ID: "1"}, time.Now()).start(lifecycle.TierHot, 0, 0, 0)
		assign(store, "linux-small", github.Job{ID: "2"}, time.Now())
	}))
	for path, want := range map[string]string{
		"/nothing":                               "404 no such page",
		"/jobs/3":                                "404 no such job",
		"/jobs/2/log":                            "404 has had no worker",
		"/profiles/nothing":                      "404 no such profile",
		"/jobs/1?from=-1":                        "400 from must be the number of a line",
		"/jobs?tier=tepid":                       "400 choose from hot, stopped, cold",
		"/jobs?cause=bored":                      "400 choose from finished",
		"/jobs?branch=a..b":                      "400 not a valid branch name",
		"/jobs?since=ever":                       "400 hour, day or week",
		"/jobs?page=%21":                         "400 link to a page of jobs is not valid",
		"/jobs?name=" + strings.Repeat("n", 257): "400 longer than 256 bytes",
	} {
		w := f.get(path)
		code, text, _ := strings.Cut(want, " ")
		assert.Equal(t, code, fmt.Sprint(w.Code), path)
		assert.Contains(t, w.Body.String(), text, path)
	}

	f.change(func(*lifecycle.Status) error { return errors.New("not running") })
	assert.Equal(t, http.StatusServiceUnavailable, f.get("/").Code)
	assert.Equal(t, http.StatusOK, f.get("/jobs/2").Code, "history needs no manager")
}

func TestPagingKeepsTheFiltersAndListsEachJobOnce(t *testing.T) {
	var want []string
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		for n := range 130 {
			job := github.Job{ID: fmt.Sprint(n), Name: "lint & vet", Repository: "acme/app"}
			if n%10 == 0 {
				job.Repository = "acme/other"
			} else {
				want = append(want, "/jobs/"+job.ID)
			}
			assign(store, "linux-small", job, time.Now())
			time.Sleep(time.Second)
		}
	}))
	var got []string
	for next := []string{"/jobs?repository=+ACME/app+&name=T+%26&since=hour&profile=linux-small"}; next != nil; next = f.links(next[0], ` rel="next"`) {
		got = append(got, f.links(next[0], `>lint`)...)
	}
	slices.Reverse(want)
	assert.Equal(t, want, got)
}

func TestJobTellsWhyItWaitedAndWhatKilledIt(t *testing.T) {
	f := newFleet(t, recorded(t, busyWeek))
	assertShows(t, f.read(t, "/jobs/oom"),
		"Waited 53s for a cold worker", "Withheld 41s Preparing 6s Connecting 6s Running 4m 00s",
		"Its worker ended: out of memory", "exit code 137", "Peak 3.98GiB of 4GiB", "go test -race ./... ", "Gap: some lines missing",
	)
	assert.Equal(t, f.read(t, "/jobs/oom"), f.read(t, "/jobs/linux-small-oom"), "a worker's name finds its job")
	assert.Len(t, f.links("/jobs/oom", ` rel="noreferrer"`), 2, "to the run, and to the steps' output")
	assert.NotContains(t, f.get("/jobs/oom").Body.String(), "data-live", "nothing more can change")
}

func TestJobShowsTheMirrorOnlyIfItUsedIt(t *testing.T) {
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		used := assign(store, "linux-small", github.Job{ID: "1"}, time.Now()).start(lifecycle.TierHot, 0, 0, 0)
		store.AddMirrorUse(used.worker.Name, lifecycle.MirrorUse{Hits: 2, Misses: 1, HitBytes: 1536 << 20, MissBytes: 40 << 20, UploadBytes: 3 << 10})
		assign(store, "linux-small", github.Job{ID: "2"}, time.Now()).start(lifecycle.TierHot, 0, 0, 0)
	}))
	assertShows(t, f.read(t, "/jobs/1"), "Cache hits 2 of 3 Action hits – From the mirror 1.5GiB Caches from GitHub 40MiB Uploaded 3KiB")
	assert.NotContains(t, f.read(t, "/jobs/2"), "Mirror")
}

func TestWaitingJobGivesItsPoolsReason(t *testing.T) {
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		assign(store, "android", github.Job{ID: "1"}, time.Now())
	}))
	assertShows(t, f.read(t, "/jobs/1"), "Why it is waiting: next in line, needs 4 more cpus", "The log begins once a worker takes the job")
}

func TestWorkerThatNeverHadAJobHasAPage(t *testing.T) {
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		r := run{store: store, profile: "android", worker: lifecycle.WorkerStatus{Name: "android-1", Cause: lifecycle.CauseStartFailed, Problem: "preinstall exited 1"}}
		r.tell(time.Now(), lifecycle.WorkerEnded)
	}))
	assertShows(t, f.read(t, "/jobs/android-1"), "A worker that has had no job", "start failed preinstall exited 1", "The worker printed nothing.")
}

func TestEveryLineOfALongLogCanBeReached(t *testing.T) {
	var want []string
	for n := range 2200 {
		want = append(want, fmt.Sprint("line-", n+1))
	}
	f := newFleet(t, recorded(t, func(t *testing.T, store *history.Store) {
		r := assign(store, "linux-small", github.Job{ID: "1"}, time.Now()).start(lifecycle.TierHot, 0, 0, 0)
		require.NoError(t, r.record(t.Context(), slices.Values(want), nil))
	}))
	lines := func(query string) []string {
		return regexp.MustCompile(`line-\d+`).FindAllString(f.read(t, "/jobs/1"+query), -1)
	}

	assert.Equal(t, want[1700:], lines(""))
	assert.Equal(t, []string{"?from=1200#output"}, f.links("/jobs/1", ">↑"))
	assert.Equal(t, want[2190:], lines("?after=2190"))
	assert.Empty(t, f.links("/jobs/1?after=2190", ">↑"))
	assertShows(t, f.read(t, "/jobs/1?after=1000"), "Earlier lines (700)")

	var got []string
	for next := []string{"?from=0"}; next != nil; {
		query := strings.TrimSuffix(next[0], "#output")
		got, next = append(got, lines(query)...), f.links("/jobs/1"+query, ` rel="next"`)
	}
	assert.Equal(t, want, got)
	assert.Equal(t, strings.Join(want, "\n")+"\n", f.get("/jobs/1/log").Body.String())
}

func TestProfileShowsWaitsByTierAndTheCostOfIdleness(t *testing.T) {
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		assign(store, "linux-small", github.Job{ID: "1"}, time.Now()).start(lifecycle.TierHot, -10*time.Hour, -10*time.Hour, 0).end(time.Minute, "failed", lifecycle.CauseFinished, 0)
	}))
	assertShows(t, f.read(t, "/profiles/Linux-Small"),
		"Jobs in the last 7 days 1 1 failed", "hot 1 0s 0s 0s stopped 0 – – – cold 0 – – –", "Idle worker time 10h 00m", "Idle cost 0.40",
		"In Europe/Paris", "office 10 2 2 55", "Idle worker-hours: 152 hot, which cost 6.08",
	)
}
