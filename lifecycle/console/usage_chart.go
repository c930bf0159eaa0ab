package console

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/usagetext"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A usageChart stacks each day's or month's worker-hours by group.
type usageChart struct {
	Name string
	// Top is the hours at the top of the chart.
	Top     float64
	Columns []usageColumn
	// Legend has the classes and names of the parts.
	Legend []part
}

// A usageColumn is a day or a month. Its parts run from 0 at the bottom of the chart to 1 at its top.
type usageColumn struct {
	Label string
	Total history.Hours
	Parts []part
}

// colouredGroups is how many of the largest groups have a colour of their own. The rest share the next.
const colouredGroups = 5

// groupClass returns the class that colours the group at a place in the table.
func groupClass(place int) string { return fmt.Sprint("series-", min(place, colouredGroups)) }

// groupName leaves out the folder that all workflows are in.
func groupName(name string) string {
	return cmp.Or(strings.Replace(name, "/.github/workflows/", " · ", 1), "(unknown)")
}

// newUsageChart draws a usage that has some jobs.
func newUsageChart(u history.Usage) usageChart {
	c := usageChart{Name: "Worker-hours by day"}
	layout := "2 Jan"
	next := func(t time.Time) time.Time { return t.AddDate(0, 0, 1) }
	start := u.Since.UTC().Truncate(24 * time.Hour)
	if u.Monthly {
		c.Name = "Worker-hours by month"
		layout = "Jan 2006"
		next = func(t time.Time) time.Time { return t.AddDate(0, 1, 0) }
		start = start.AddDate(0, 0, 1-start.Day())
	}

	places := map[string]int{}
	for place, group := range u.Groups {
		places[group.Name] = min(place, colouredGroups)
		if place < colouredGroups {
			c.Legend = append(c.Legend, part{Class: groupClass(place), Name: groupName(group.Name)})
		}
	}
	if len(u.Groups) > colouredGroups {
		c.Legend = append(c.Legend, part{Class: groupClass(colouredGroups), Name: "Others"})
	}
	intervals := map[int64]map[string]history.Hours{}
	for _, interval := range u.Intervals {
		intervals[interval.Start.Unix()] = interval.Worker
	}

	var peak float64
	for at := start; at.Before(u.Until) || at.Equal(start); at = next(at) {
		column := newUsageColumn(at.Format(layout), c.Legend, places, intervals[at.Unix()])
		peak = max(peak, column.Total.AtLeast)
		c.Columns = append(c.Columns, column)
	}
	c.Top = roundAbove(peak)
	for i, column := range c.Columns {
		c.Columns[i].Parts = stacked(c.Top, column.Parts...).Parts
	}
	return c
}

// newUsageColumn has a part for each entry of the legend, whose width is its hours. places says which entry each group belongs to.
func newUsageColumn(label string, legend []part, places map[string]int, groups map[string]history.Hours) usageColumn {
	column := usageColumn{Label: label}
	sums := make([]history.Hours, len(legend))
	for name, hours := range groups {
		for _, sum := range []*history.Hours{&sums[places[name]], &column.Total} {
			sum.AtLeast += hours.AtLeast
			sum.Missing += hours.Missing
		}
	}
	for i, p := range legend {
		p.Width = sums[i].AtLeast
		p.Text = usagetext.Hours(sums[i])
		column.Parts = append(column.Parts, p)
	}
	return column
}

// roundAbove returns a round number that leaves room for a mark above a value, and whose half is round too.
func roundAbove(value float64) float64 {
	least := max(1.1*value, 0.02)
	step := 2 * math.Pow(10, math.Floor(math.Log10(least/2)))
	return step * math.Ceil(least/step)
}
