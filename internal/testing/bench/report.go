package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/pitcrew/pitcrew/internal/testing/measure"
)

// A unit is the format of a value.
type unit string

const (
	inSeconds unit = "%.2f s"
	mebibytes unit = "%.1f MiB"
	times     unit = "%.2f×"
)

func (u unit) format(value float64) string { return fmt.Sprintf(string(u), value) }

// A figure is one thing that one run has measured.
type figure struct {
	name  string
	value float64
	unit  unit
}

// A row is a figure over all the runs.
type row struct{ scenario, figure, median, least, most string }

func summarize(scenario string, runs [][]figure) (rows []row) {
	for i, f := range runs[0] {
		var values []float64
		for _, run := range runs {
			values = append(values, run[i].value)
		}
		rows = append(rows, row{scenario, f.name, f.unit.format(measure.Median(values)), f.unit.format(slices.Min(values)), f.unit.format(slices.Max(values))})
	}
	return rows
}

func printTable(out io.Writer, rows []row) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tFIGURE\tMEDIAN\tLEAST\tMOST")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.scenario, r.figure, r.median, r.least, r.most)
	}
	return table.Flush()
}
