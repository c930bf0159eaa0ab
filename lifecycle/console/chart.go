package console

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// A chart plots values over time, in a box that is chartWidth by chartHeight.
type chart struct {
	Class, Name, Summary string
	// Top and Middle label the values, and From and To the times.
	Top, Middle, From, To string
	// Curve and Area are SVG paths. They are empty if no value is known.
	Curve, Area string
	// Steps are drawn behind the curve.
	Steps []stepRow
}

const chartWidth, chartHeight = 600, 100

// A point's value is NaN if it is unknown.
type point struct {
	at    time.Time
	value float64
}

// useCharts plots what a worker used, against its limits if they are known.
// It shows a span that holds all the samples. A zero one means just theirs.
func useCharts(samples []history.Sample, limits profile.Quantities, span period) []chart {
	if len(samples) == 0 {
		return nil
	}
	var cpus, memory []point
	for _, s := range samples {
		busy := math.NaN()
		if s.CPUs != nil {
			busy = *s.CPUs
		}
		cpus = append(cpus, point{s.Time, busy})
		memory = append(memory, point{s.Time, float64(s.Memory)})
	}
	if span != (period{}) {
		before, after := []point{{span.from, math.NaN()}}, []point{{span.to, math.NaN()}}
		cpus = slices.Concat(before, cpus, after)
		memory = slices.Concat(before, memory, after)
	}
	const silence = 30 * time.Second // several samples are missing
	bytes := func(n float64) string { return amount(profile.Memory, n) }
	return []chart{
		plot(chart{Class: "cpu", Name: "CPUs"}, cpus, limits[profile.CPUs], silence, rounded, time.TimeOnly),
		plot(chart{Class: "memory", Name: "Memory"}, memory, limits[profile.Memory], silence, bytes, time.TimeOnly),
	}
}

// plot draws points, of which there is at least one. The curve breaks at an
// unknown value, and between points that are more than silence apart.
func plot(c chart, points []point, limit float64, silence time.Duration, word func(float64) string, layout string) chart {
	from, to := points[0].at, points[len(points)-1].at
	c.From = from.Local().Format(layout)
	c.To = to.Local().Format(layout)
	runs, peak := unbroken(points, silence)
	if len(runs) == 0 {
		c.Summary = "Unknown"
		return c
	}
	c.Summary = "Peak " + word(peak)
	top := math.Exp2(math.Ceil(math.Log2(max(peak, 2))))
	if limit > 0 {
		c.Summary += " of " + word(limit)
		top = max(limit, peak)
	}
	c.Top = word(top)
	c.Middle = word(top / 2)

	var curve, area strings.Builder
	x := func(p point) int { return int(chartWidth * p.at.Sub(from).Seconds() / max(to.Sub(from).Seconds(), 1)) }
	for _, run := range runs {
		var path strings.Builder
		for i := 0; i < len(run); {
			column := x(run[i])
			highest := 0.0
			for ; i < len(run) && x(run[i]) == column; i++ { // a long job's points share a column, and its peaks must show
				highest = max(highest, run[i].value)
			}
			fmt.Fprintf(&path, "%d,%.1f ", column, chartHeight*(1-highest/top))
		}
		fmt.Fprintf(&curve, "M%sh0", &path) // h0 makes a lone point a dot
		fmt.Fprintf(&area, "M%d,%d %sV%dZ", x(run[0]), chartHeight, &path, chartHeight)
	}
	c.Curve = curve.String()
	c.Area = area.String()
	return c
}

// unbroken returns the runs of known values, and the highest of them.
func unbroken(points []point, silence time.Duration) (runs [][]point, peak float64) {
	start := 0
	for i, p := range points {
		if math.IsNaN(p.value) {
			start = i + 1
			continue
		}
		peak = max(peak, p.value)
		if i+1 == len(points) || math.IsNaN(points[i+1].value) || points[i+1].at.Sub(p.at) > silence {
			runs = append(runs, points[start:i+1])
			start = i + 1
		}
	}
	return runs, peak
}
