package plan

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestOnlyAJobThatFailedIsWorthKeeping(t *testing.T) {
	for _, c := range []struct {
		cause  lifecycle.Cause
		hadJob bool
		result string
		want   bool
	}{
		{lifecycle.CauseFinished, true, "failed", true},
		{lifecycle.CauseFinished, true, "succeeded", false},
		{lifecycle.CauseFinished, true, "canceled", false},
		{lifecycle.CauseAbandoned, false, "failed", true}, // it failed while no manager ran
		{lifecycle.CauseAbandoned, false, "", false},
		{lifecycle.CauseOutOfMemory, true, "", true},
		{lifecycle.CauseOutOfMemory, true, "succeeded", false},
		{lifecycle.CauseJobTimeout, true, "canceled", true},
		{lifecycle.CauseCrashed, false, "", false},
		{lifecycle.CauseOutOfDisk, true, "failed", false},
		{lifecycle.CauseTerminated, true, "failed", false},
	} {
		assert.Equal(t, c.want, WorthKeeping(c.cause, c.hadJob, c.result), "%+v", c)
	}
}

func TestKeptFilesGoOnceExpiredOrTooMany(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	var newestFirst []backend.Kept
	for age := range MaxKept + 2 {
		newestFirst = append(newestFirst, backend.Kept{Worker: fmt.Sprint(age), Since: now.Add(-time.Duration(age) * time.Minute), Until: now.Add(time.Hour)})
	}
	newestFirst[0].Until = now
	listing := slices.Clone(newestFirst)
	slices.Reverse(listing)

	stay, surplus := SplitKept(listing, now)
	assert.Equal(t, newestFirst[1:MaxKept+1], stay)
	assert.Equal(t, []backend.Kept{newestFirst[0], newestFirst[MaxKept+1]}, surplus)
}
