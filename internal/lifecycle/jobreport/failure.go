package jobreport

import (
	"slices"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// FirstFailure returns the index of the job that went wrong first, or -1. Later failures often follow
// from that one. A job that has been run again since does not count.
func FirstFailure(jobs []history.Job) int {
	first := -1
	for i, j := range jobs {
		if !wentWrong(j) || wasRunAgain(j, jobs) {
			continue
		}
		if first < 0 || j.Ended.Before(jobs[first].Ended) {
			first = i
		}
	}
	return first
}

// wentWrong reports whether a job failed, or lost its worker before it could succeed.
func wentWrong(j history.Job) bool {
	lostWorker := j.Cause != "" && j.Cause != lifecycle.CauseFinished
	return j.Result == "failed" || (lostWorker && j.Result != "succeeded")
}

func wasRunAgain(j history.Job, jobs []history.Job) bool {
	return slices.ContainsFunc(jobs, func(other history.Job) bool {
		if other.RunID != j.RunID || other.Name != j.Name {
			return false
		}
		if j.Attempt != 0 && other.Attempt != 0 {
			return other.Attempt > j.Attempt
		}
		return !j.Ended.IsZero() && other.Seen.After(j.Ended)
	})
}
