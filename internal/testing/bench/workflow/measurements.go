package workflow

import (
	"time"

	"github.com/pitcrew/pitcrew/internal/testing/measure"
)

// waitStep stands for a job's time before its first step.
const waitStep = "From queued to running"

// measurements are what one run of [SecondRun] has measured, or the medians of several.
type measurements struct {
	without, with                twoRuns
	staticRestore, mirrorRestore time.Duration
	togetherDownloads            float64
	extraMemory                  int64
}

type twoRuns struct{ first, second workflowRun }

type workflowRun struct {
	steps []stepID // in their order
	times map[stepID]time.Duration
	// duration adds up each job's time from queued to finished.
	duration time.Duration
	// downloaded is the bytes of caches and actions that GitHub sent.
	downloaded int64
}

type stepID struct{ job, name string }

func (r workflowRun) buildStep(name string) time.Duration { return r.times[stepID{buildJob, name}] }

func timesOf(jobs []endedJob) workflowRun {
	run := workflowRun{times: map[stepID]time.Duration{}}
	add := func(id stepID, took time.Duration) {
		run.steps = append(run.steps, id)
		run.times[id] = took
	}
	for _, job := range jobs {
		add(stepID{job.name, waitStep}, waitOf(job.state))
		for _, step := range job.steps {
			add(stepID{job.name, step.Name}, step.Duration)
		}
		run.duration += job.state.FinishedAt.Sub(job.state.QueuedAt)
	}
	return run
}

// medianMeasurements takes the median of each figure on its own.
func medianMeasurements(all []measurements) measurements {
	run := func(pick func(measurements) workflowRun) workflowRun { return medianRun(each(all, pick)) }
	return measurements{
		without: twoRuns{
			first:  run(func(m measurements) workflowRun { return m.without.first }),
			second: run(func(m measurements) workflowRun { return m.without.second }),
		},
		with: twoRuns{
			first:  run(func(m measurements) workflowRun { return m.with.first }),
			second: run(func(m measurements) workflowRun { return m.with.second }),
		},
		staticRestore:     measure.Median(each(all, func(m measurements) time.Duration { return m.staticRestore })),
		mirrorRestore:     measure.Median(each(all, func(m measurements) time.Duration { return m.mirrorRestore })),
		togetherDownloads: measure.Median(each(all, func(m measurements) float64 { return m.togetherDownloads })),
		extraMemory:       measure.Median(each(all, func(m measurements) int64 { return m.extraMemory })),
	}
}

func medianRun(runs []workflowRun) workflowRun {
	medians := workflowRun{
		steps:      runs[0].steps,
		times:      map[stepID]time.Duration{},
		duration:   measure.Median(each(runs, func(r workflowRun) time.Duration { return r.duration })),
		downloaded: measure.Median(each(runs, func(r workflowRun) int64 { return r.downloaded })),
	}
	for _, id := range medians.steps {
		medians.times[id] = measure.Median(each(runs, func(r workflowRun) time.Duration { return r.times[id] }))
	}
	return medians
}

func each[From, To any](all []From, pick func(From) To) []To {
	var picked []To
	for _, one := range all {
		picked = append(picked, pick(one))
	}
	return picked
}
