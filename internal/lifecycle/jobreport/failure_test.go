package jobreport

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func TestWhichOfARunsJobsFailedFirst(t *testing.T) {
	job := func(name, result string, seen, ended int64) history.Job {
		return history.Job{Job: github.Job{Name: name, Result: result}, Seen: time.Unix(seen, 0), Ended: time.Unix(ended, 0)}
	}
	killed := job("test", "", 0, 5)
	killed.Cause = lifecycle.CauseOutOfMemory
	inFirstAttempt := func(j history.Job) history.Job {
		j.Attempt = 1
		return j
	}
	for name, c := range map[string]struct {
		jobs []history.Job
		want int
	}{
		"the first to end":              {[]history.Job{job("a", "failed", 0, 9), job("b", "failed", 1, 5), job("c", "canceled", 1, 2)}, 1},
		"one that lost its worker":      {[]history.Job{job("a", "succeeded", 0, 1), killed}, 1},
		"none that has since succeeded": {[]history.Job{job("a", "failed", 0, 1), job("a", "succeeded", 2, 3)}, -1},
		"the latest try":                {[]history.Job{job("a", "failed", 0, 1), job("a", "failed", 2, 3)}, 1},
		"a matrix that shares a name":   {[]history.Job{inFirstAttempt(job("a", "failed", 0, 1)), inFirstAttempt(job("a", "succeeded", 2, 3))}, 0},
	} {
		assert.Equal(t, c.want, FirstFailure(c.jobs), name)
	}
}
