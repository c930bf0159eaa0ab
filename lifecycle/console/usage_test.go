package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func ranFor(store *history.Store, job github.Job, at time.Time, length time.Duration, result string) {
	assign(store, "linux-small", job, at).start(lifecycle.TierHot, 0, 0, 0).end(length, result, lifecycle.CauseFinished, 0)
}

func TestUsageShowsEachGroupAndWhatIsUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		f := newFleet(t, dir)
		assertShows(t, f.read(t, "/usage"), "No jobs yet")
		start := time.Now()
		ranFor(f.History, github.Job{ID: "1", Repository: "acme/app"}, start, 3*time.Hour, "failed")
		ranFor(f.History, github.Job{ID: "2", Repository: "acme/docs"}, start, time.Hour/2, "succeeded")
		assign(f.History, "android", github.Job{ID: "3"}, start.Add(48*time.Hour))
		time.Sleep(49 * time.Hour)

		assertShows(t, f.read(t, "/usage"),
			"History has no earlier jobs", "Jobs 3 1 failed Worker-hours 3.50+", "CPU-hours ?",
			"acme/app 1 1 3.00 ? 0s 0s 0s acme/docs 1 0 0.50 ? 0s 0s 0s (unknown) 1 0 ? ? ? ? ?",
		)
		assertShows(t, f.get("/usage").Body.String(),
			"Worker-hours by day. 1 Jan: 3.50, 2 Jan: 0.00, 3 Jan: ?", `y="25%" height="75%"`, `y="12.5%" height="12.5%"`,
		)
		assertShows(t, f.read(t, "/usage?by=profile"), "linux-small 2 1 3.50")
		assertShows(t, f.read(t, "/usage?period=last-month"), "No jobs in this period")

		require.NoError(t, f.History.Close())
		time.Sleep(100 * 24 * time.Hour)
		f = newFleet(t, dir)
		time.Sleep(26 * time.Hour) // retention waits a day before it trusts the clock
		assertShows(t, f.read(t, "/jobs"), "No jobs yet")
		assertShows(t, f.get("/usage?period=all").Body.String(), "Worker-hours by month. Jan 2000: 3.50+, Feb 2000: 0.00")
		for _, path := range []string{"/usage?by=colour", "/usage?period=soon"} {
			assert.Equal(t, http.StatusBadRequest, f.get(path).Code, path)
		}
		assertShows(t, newFleet(t, "").read(t, "/usage"), "History is off")
	})
}

func TestUsageOfManyGroupsListsTheLargestAndSumsUpAll(t *testing.T) {
	f := newFleet(t, recorded(t, func(_ *testing.T, store *history.Store) {
		for n := range 201 {
			ranFor(store, github.Job{ID: fmt.Sprint(n), Repository: fmt.Sprintf("acme/r%03d", n)}, time.Now(), time.Minute, "succeeded")
		}
	}))
	page := f.read(t, "/usage")
	assertShows(t, page, "Jobs 201", "Others: 3.27", "acme/r004 Others", "These are the first 200 of 201")
	assert.NotContains(t, page, "acme/r200")
}
