package cli

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/usagetext"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func usageText(u history.Usage) string {
	var out strings.Builder
	fmt.Fprintln(&out, usagetext.Period(u))
	if len(u.Groups) == 0 {
		if !u.FirstJob.IsZero() {
			fmt.Fprintln(&out, "There are no jobs in this period. Leave out --since and --until to see all.")
		}
		return out.String()
	}
	table := newTable(&out)
	row := func(name string, sum history.UsageSum) {
		fmt.Fprintf(table, "%s\t%s\n", name, strings.Join(usagetext.Figures(sum, formatPercentile), "\t"))
	}
	fmt.Fprintf(table, "\n%s\tJOBS\tFAILED\tWORKER-HOURS\tCPU-HOURS\tWAIT P50\tP95\tWORST\n", strings.ToUpper(string(u.By)))
	for _, group := range u.Groups {
		row(textOrUnknown(group.Name), group.UsageSum)
	}
	row("(total)", u.Total)
	_ = table.Flush() // a strings.Builder cannot fail
	if caveats := usagetext.Caveats(u.Total); len(caveats) > 0 {
		out.WriteString("\nA ? means unknown, and a + means \"at least\".\n")
		writeLines(&out, "- ", caveats)
	}
	return out.String()
}

func formatPercentile(d time.Duration) string { return formatDuration(&d) }

// usageReport is what JSON and CSV have.
type usageReport struct {
	By history.Grouping `json:"by"`
	// Since, Until and Rounded are as in [history.Usage].
	Since   time.Time    `json:"since"`
	Until   time.Time    `json:"until"`
	Rounded bool         `json:"rounded"`
	Groups  []usageGroup `json:"groups"`
	Total   usageFigures `json:"total"`
}

type usageGroup struct {
	// Name is nil for the jobs of which it is unknown.
	Name *string `json:"name"`
	usageFigures
}

// usageFigures are nil where they are unknown.
type usageFigures struct {
	Jobs                  int      `json:"jobs"`
	Failed                *int     `json:"failed"`
	FailedLowerBound      bool     `json:"failed_lower_bound"`
	WorkerHours           *float64 `json:"worker_hours"`
	WorkerHoursLowerBound bool     `json:"worker_hours_lower_bound"`
	CPUHours              *float64 `json:"cpu_hours"`
	CPUHoursLowerBound    bool     `json:"cpu_hours_lower_bound"`
	// KnownWaits counts the jobs that the other figures of waits are of.
	KnownWaits     int      `json:"known_waits"`
	WaitP50        *float64 `json:"wait_p50_seconds"`
	WaitP95        *float64 `json:"wait_p95_seconds"`
	WaitMax        *float64 `json:"wait_max_seconds"`
	WaitLowerBound bool     `json:"wait_lower_bound"`
}

func newUsageReport(u history.Usage) usageReport {
	r := usageReport{By: u.By, Since: u.Since.UTC(), Until: u.Until.UTC(), Rounded: u.Rounded, Groups: []usageGroup{}, Total: newUsageFigures(u.Total)}
	for _, group := range u.Groups {
		row := usageGroup{usageFigures: newUsageFigures(group.UsageSum)}
		if group.Name != "" {
			row.Name = &group.Name
		}
		r.Groups = append(r.Groups, row)
	}
	return r
}

func newUsageFigures(s history.UsageSum) usageFigures {
	f := usageFigures{Jobs: s.Jobs, KnownWaits: s.Waits.Count}
	if !s.FailedUnknown() {
		f.Failed = &s.Failed
		f.FailedLowerBound = s.NoResult > 0
	}
	f.WorkerHours, f.WorkerHoursLowerBound = hoursFigure(s.Worker)
	f.CPUHours, f.CPUHoursLowerBound = hoursFigure(s.CPU)
	if s.Waits.Count > 0 {
		seconds := func(d time.Duration) *float64 { return new(float64(d.Milliseconds()) / 1000) }
		f.WaitP50 = seconds(s.Waits.P50)
		f.WaitP95 = seconds(s.Waits.P95)
		f.WaitMax = seconds(s.Waits.Max)
		f.WaitLowerBound = s.Waits.LowerBounds > 0
	}
	return f
}

func hoursFigure(h history.Hours) (hours *float64, lowerBound bool) {
	if h.Unknown() {
		return nil, false
	}
	const scale = 1e7 // seven decimals show a millisecond
	return new(math.Round(h.AtLeast*scale) / scale), h.Missing > 0
}

// writeCSV prints a row for each group, and none for the total, so that columns can be summed. An empty field is unknown.
func (r usageReport) writeCSV(w io.Writer) error {
	rows := [][]string{{
		string(r.By), "jobs", "failed", "failed_lower_bound", "worker_hours", "worker_hours_lower_bound", "cpu_hours", "cpu_hours_lower_bound",
		"known_waits", "wait_p50_seconds", "wait_p95_seconds", "wait_max_seconds", "wait_lower_bound", "since", "until",
	}}
	for _, g := range r.Groups {
		name := ""
		if g.Name != nil {
			name = inert.Cell(*g.Name)
		}
		rows = append(rows, []string{
			name, strconv.Itoa(g.Jobs), numberField(g.Failed), strconv.FormatBool(g.FailedLowerBound),
			numberField(g.WorkerHours), strconv.FormatBool(g.WorkerHoursLowerBound), numberField(g.CPUHours), strconv.FormatBool(g.CPUHoursLowerBound),
			strconv.Itoa(g.KnownWaits), numberField(g.WaitP50), numberField(g.WaitP95), numberField(g.WaitMax), strconv.FormatBool(g.WaitLowerBound),
			r.Since.Format(time.RFC3339), r.Until.Format(time.RFC3339),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func numberField[N int | float64](n *N) string {
	if n == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*n), 'f', -1, 64)
}
