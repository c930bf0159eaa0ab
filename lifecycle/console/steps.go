package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// sampleSpan is how long before its time a sample begins to measure.
const sampleSpan = 5 * time.Second

// stepsView shows a job's steps.
type stepsView struct {
	Rows []stepRow
	// Failed is the step to blame for the job's end, or nil.
	Failed     *history.Step
	Incomplete bool
	// span runs from the first step's start to the last one's end. The bars and the charts all show it.
	span period
}

// A stepRow is a step with its figures in words.
type stepRow struct {
	history.Step
	State, Took, Peak string
	// Part is its place in the span of all steps.
	Part part
}

// A period includes its start, and not its end.
type period struct{ from, to time.Time }

// position returns where a time is in the period, from 0 to 1.
func (p period) position(t time.Time) float64 {
	return min(max(t.Sub(p.from).Seconds()/max(p.to.Sub(p.from).Seconds(), 0.001), 0), 1)
}

// samplesOf returns those that were taken in the period.
func (p period) samplesOf(samples []history.Sample) []history.Sample {
	byTime := func(s history.Sample, t time.Time) int { return s.Time.Compare(t) }
	first, _ := slices.BinarySearchFunc(samples, p.from, byTime)
	end, _ := slices.BinarySearchFunc(samples, p.to, byTime)
	return samples[first:end]
}

func newStepsView(list history.StepList, j history.Job, w history.Worker, samples []history.Sample, now time.Time) stepsView {
	v := stepsView{Failed: list.FailedStep(j), Incomplete: list.Incomplete}
	if len(list.Steps) == 0 {
		return v
	}
	v.span = period{list.Steps[0].Started, list.Steps[0].Started}
	var periods []period
	for _, step := range list.Steps {
		row := stepRow{Step: step, State: jobreport.StepState(step, list, w)}
		ran := period{step.Started, cmp.Or(jobreport.StepEnd(step, w), timing.Latest(now, step.Started))}
		row.Took = duration(ran.to.Sub(ran.from))
		switch row.State {
		case "skipped":
			row.Took = none
		case "unknown":
			row.Took = unknown
			ran.to = ran.from
		}
		if ran.to.Sub(ran.from) >= sampleSpan { // a shorter step's sample is mostly of its neighbours
			row.Peak = peakUse(ran.samplesOf(samples))
		}
		v.span.to = timing.Latest(v.span.to, ran.to)
		v.Rows = append(v.Rows, row)
		periods = append(periods, ran)
	}
	for i, ran := range periods {
		v.Rows[i].Part = v.part(v.Rows[i], ran)
	}
	return v
}

func (v stepsView) part(row stepRow, ran period) part {
	p := part{Class: "step", Name: fmt.Sprintf("%d. %s", row.Number, row.Name), Text: row.State + ", " + row.Took}
	if v.Failed != nil && v.Failed.Number == row.Number {
		p.Class = "step blamed"
	}
	p.Start = v.span.position(ran.from)
	p.Width = v.span.position(ran.to) - p.Start
	return p
}

// peakUse words the highest of some samples. It returns "" if there are none.
func peakUse(samples []history.Sample) string {
	if len(samples) == 0 {
		return ""
	}
	cpus, memory := jobreport.Peak(samples)
	if cpus == nil {
		return "peak " + byteSize(memory)
	}
	return fmt.Sprintf("peak %s CPUs, %s", rounded(*cpus), byteSize(memory))
}

// charts plots what the worker used during the steps, with a band for each. If no sample is of that time, it plots them all.
func (v stepsView) charts(samples []history.Sample, limits profile.Quantities) []chart {
	during := v.span.samplesOf(samples)
	if len(v.Rows) == 0 || len(during) == 0 {
		return useCharts(samples, limits, period{})
	}
	charts := useCharts(during, limits, v.span)
	for i := range charts {
		charts[i].Steps = v.Rows
	}
	return charts
}
