package main

import (
	"errors"
	"fmt"
	"html"
	"strconv"
	"strings"
)

// The chart is drawn from the page's first table, so that each figure stands once.
const (
	chartSource = "docs/explanation/performance.md"
	chartFile   = "docs/images/whole-job.svg"
)

// A step is a row of that table. Its times are in seconds: the first run without
// and with the mirror, and then the second run likewise.
type step struct {
	name  string
	times [4]float64
}

// stepsIn reads a page's first table. It leaves out the totals, whose names are bold.
func stepsIn(page string) ([]step, error) {
	_, body, _ := strings.Cut(page, "---|\n")
	body, _, _ = strings.Cut(body, "\n\n")
	var steps []step
	for line := range strings.Lines(body) {
		cells := strings.Split(strings.Trim(line, "|\n"), "|")
		s := step{name: strings.Trim(cells[0], " ")}
		if len(cells) != 1+len(s.times) {
			return nil, fmt.Errorf("the row %q needs %d times", s.name, len(s.times))
		}
		for i, cell := range cells[1:] {
			number := strings.Trim(cell, " *s")
			if number == "" {
				continue
			}
			var err error
			s.times[i], err = strconv.ParseFloat(number, 64)
			if err != nil {
				return nil, fmt.Errorf("the row %q: %w", s.name, err)
			}
		}
		if !strings.HasPrefix(s.name, "**") {
			steps = append(steps, s)
		}
	}
	if len(steps) == 0 {
		return nil, errors.New("there is no table of steps")
	}
	return steps, nil
}

// The chart's layout, in pixels.
const (
	namesWidth  = 240
	panelWidth  = 340
	labelWidth  = 50 // kept free in a panel, for the time after its last bar
	titleHeight = 56
	rowHeight   = 28
	barHeight   = 11
)

var (
	panels = []string{"First run", "Second run"}
	series = []struct{ name, color string }{{"Without the mirror", "#9aa4b1"}, {"With the mirror", "#0b66c3"}}
)

// drawChart returns an SVG image with a panel for each run, in which a step's bar starts where the one before it ends.
func drawChart(steps []step) string {
	width := namesWidth + len(panels)*panelWidth
	height := titleHeight + len(steps)*rowHeight + 8
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13">`+"\n", width, height)
	box := func(x, y, width, height float64, color string) {
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`+"\n", x, y, width, height, color)
	}
	text := func(x, y float64, size int, content string) {
		fmt.Fprintf(&svg, `<text x="%.1f" y="%.1f" font-size="%d" fill="#1f2328">%s</text>`+"\n", x, y, size, html.EscapeString(content))
	}

	box(0, 0, float64(width), float64(height), "#ffffff")
	for i, s := range series {
		y := float64(12 + i*18)
		box(10, y, barHeight, barHeight, s.color)
		text(28, y+10, 13, s.name)
	}
	for i, title := range panels {
		text(float64(namesWidth+i*panelWidth), titleHeight-14, 15, title)
	}
	scale := (panelWidth - labelWidth) / longestRun(steps)
	var elapsed [4]float64
	for row, s := range steps {
		top := float64(titleHeight + row*rowHeight)
		if row%2 == 0 {
			box(0, top, float64(width), rowHeight, "#f3f5f7")
		}
		text(10, top+18, 13, strings.ReplaceAll(s.name, "`", ""))
		for column, seconds := range s.times {
			if seconds == 0 {
				continue
			}
			panel, which := column/len(series), column%len(series)
			x := float64(namesWidth+panel*panelWidth) + elapsed[column]*scale
			y := top + 2 + float64(which*(barHeight+2))
			length := max(seconds*scale, 1)
			box(x, y, length, barHeight, series[which].color)
			text(x+length+4, y+barHeight-1, 11, fmt.Sprintf("%.1f s", seconds))
			elapsed[column] += seconds
		}
	}
	return svg.String() + "</svg>\n"
}

// longestRun returns the greatest sum of a column.
func longestRun(steps []step) (longest float64) {
	var sums [4]float64
	for _, s := range steps {
		for column, seconds := range s.times {
			sums[column] += seconds
			longest = max(longest, sums[column])
		}
	}
	return longest
}
