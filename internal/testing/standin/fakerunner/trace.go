package fakerunner

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// A dictionary is the real runner's form of a context, such as github.
type dictionary struct {
	Type    int     `json:"t"`
	Entries []entry `json:"d"`
}

type entry struct {
	Key   string          `json:"k"`
	Value json.RawMessage `json:"v"`
}

// contextData returns the job's contexts as the real job message has them.
func (j *Job) contextData() map[string]dictionary {
	const dictionaryType = 2
	github := dictionary{Type: dictionaryType}
	for _, key := range slices.Sorted(maps.Keys(j.GitHub)) {
		value, _ := json.Marshal(j.GitHub[key]) // a string cannot fail
		github.Entries = append(github.Entries, entry{key, value})
	}
	// The runner holds every number as a double.
	checkRun := entry{"check_run_id", fmt.Appendf(nil, "%d.0", j.CheckRunID)}
	return map[string]dictionary{"github": github, "job": {dictionaryType, []entry{checkRun}}}
}

func (r *jobRun) traceMessage() {
	if !r.console.tracing {
		return
	}
	message, _ := json.MarshalIndent(struct { // it was decoded from JSON
		*Job
		ContextData map[string]dictionary `json:"contextData"`
	}{r.job, r.job.contextData()}, "", "  ")
	r.console.worker("Worker").info("Job message:\n %s", r.masker.mask(string(message)))
	r.console.worker("JobRunner").info("Job ID %s", r.job.ID)
}

// traceSetUp tells of a "Set up job" that did not succeed.
func (r *jobRun) traceSetUp(result Result) {
	switch trace := r.console.worker("JobRunner"); result {
	case Failed:
		trace.print("ERR ", "Job initialize failed.")
	case Canceled:
		trace.print("ERR ", "Job is cancelled during initialize.")
	}
}

// traceJobState prints the lines that follow every step, even one that is skipped.
func (r *jobRun) traceJobState(step Result) {
	trace := r.console.worker("StepsRunner")
	if step == Failed {
		trace.info("Update job result with current step result 'Failed'.")
	} else {
		trace.info("No need for updating job result with current step result '%s'.", step.title())
	}
	trace.info("Current state: job state = '%s'", tracedResult(r.result))
}

// tracedResult is empty for a success: the real runner sets no result until something goes wrong.
func tracedResult(r Result) string {
	if r == Succeeded {
		return ""
	}
	return r.title()
}
