package console

import (
	"net/url"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/internal/lifecycle/usagetext"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

func (v usageView) html() g.Node {
	title := h.H1(text("Usage"))
	switch {
	case v.Off:
		return g.Group{title, historyOff()}
	case v.FirstJob.IsZero():
		return g.Group{title, box("card empty", h.H2(text("No jobs yet")), h.P(
			text("Once jobs have run, this page shows which repositories, workflows and profiles used the workers."),
		))}
	}
	covered := h.P(h.Class("soft"), text(usagetext.Period(v.Usage)))
	if len(v.Groups) == 0 {
		return g.Group{title, v.formHTML(), covered, box("card empty", h.H2(text("No jobs in this period")), h.P(text("Choose a longer one.")))}
	}
	return g.Group{title, v.formHTML(), covered, v.tilesHTML(), newUsageChart(v.Usage).html(), v.tableHTML()}
}

func (v usageView) formHTML() g.Node {
	option := func(value, label string, chosen bool) g.Node {
		return h.Option(h.Value(value), g.If(chosen, h.Selected()), text(label))
	}
	return h.Form(h.Class("filters few"), addressAttr{"action", "/usage"},
		h.Label(text("By"), h.Select(h.Name("by"), g.Map(groupings(), func(by history.Grouping) g.Node {
			return option(string(by), sentence(string(by)), by == v.By)
		}))),
		h.Label(text("Period"), h.Select(h.Name("period"), g.Map(v.Periods, func(p usagePeriod) g.Node {
			return option(p.name, p.label, p.name == v.Period)
		}))),
		box("inline", h.Button(h.Class("primary"), text("Show"))),
	)
}

func (v usageView) tilesHTML() g.Node {
	total := v.Total
	wait := g.Group{text(unknown)}
	if total.Waits.Count > 0 {
		wait = g.Group{text(percentile(total.Waits, total.Waits.P50)), small(slowWaits(total.Waits))}
	}
	return h.Dl(h.Class("tiles"),
		fact("Jobs", textf("%d", total.Jobs), small(usagetext.Failed(total)+" failed")),
		fact("Worker-hours", text(usagetext.Hours(total.Worker)), small("spent running jobs")),
		fact("CPU-hours", text(usagetext.Hours(total.CPU)), small("used by jobs")),
		fact("Median wait", wait),
	)
}

func (v usageView) tableHTML() g.Node {
	names := []string{"Jobs", "Failed", "Worker-hours", "CPU-hours", "Wait p50", "Wait p95", "Worst wait"}
	var rows g.Group
	for place, group := range v.Groups[:min(len(v.Groups), mostUsageRows)] {
		cells := g.Group{h.Td(h.Class("key "+groupClass(place)), v.nameHTML(group.Name))}
		for i, figure := range usagetext.Figures(group.UsageSum, duration) {
			cells = append(cells, h.Td(h.Class("number"), h.Data("label", names[i]), text(figure)))
		}
		rows = append(rows, h.Tr(cells))
	}
	caveats := usagetext.Caveats(v.Total)
	return box("sheet",
		h.Table(h.Class("jobs usage"), h.Aria("label", "Usage, the most worker-hours first"),
			h.THead(h.Tr(columns("", sentence(string(v.By))), columns("number", names...))),
			h.TBody(rows),
		),
		g.If(len(rows) < len(v.Groups), h.P(h.Class("foot soft"),
			textf("These are the first %d of %d. To list all, run ", len(rows), len(v.Groups)), code("pitcrew usage"), text("."),
		)),
		g.If(len(caveats) > 0, box("foot soft",
			h.P(text("A ? means unknown, and a + means \"at least\".")),
			h.Ul(g.Map(caveats, func(caveat string) g.Node { return h.Li(small(caveat)) })),
		)),
	)
}

// nameHTML links a group to the page that has more about it, if there is one.
func (v usageView) nameHTML(name string) g.Node {
	switch {
	case name == "" || v.By == history.ByWorkflow:
		return text(groupName(name))
	case v.By == history.ByProfile:
		return profileLink(name)
	}
	return link("/jobs?repository="+url.QueryEscape(name), name)
}

func (c usageChart) html() g.Node {
	// So many columns have room for a label each.
	const mostLabels = 7
	var labels, spoken []string
	var drawn g.Group
	for i, column := range c.Columns {
		labels = append(labels, column.Label)
		spoken = append(spoken, column.Label+": "+usagetext.Hours(column.Total))
		drawn = append(drawn, c.columnHTML(i))
	}
	below := axis("axis each", labels...)
	if len(labels) > mostLabels {
		below = axis("axis", labels[0], labels[len(labels)-1])
	}
	rule := func(y string) g.Node {
		return g.El("line", h.Class("rule"), g.Attr("x2", "100%"), g.Attr("y1", y), g.Attr("y2", y))
	}
	return h.Section(h.Class("card"), head(c.Name, small("In UTC")),
		box("chart",
			axis("axis up", rounded(c.Top), rounded(c.Top/2), "0"),
			h.SVG(h.Role("img"), h.Aria("label", c.Name+". "+strings.Join(spoken, ", ")), rule("0"), rule("50%"), rule("100%"), drawn),
			below,
		),
		h.Ul(h.Class("legend"), g.Map(c.Legend, func(p part) g.Node { return h.Li(h.Class("key "+p.Class), text(p.Name)) })),
	)
}

// columnHTML draws a column, with a mark above it if its height is unknown or a lower bound.
func (c usageChart) columnHTML(i int) g.Node {
	column := c.Columns[i]
	slot := 1 / float64(len(c.Columns))
	middle := (float64(i) + 0.5) * slot
	width := min(0.75*slot, 0.1)
	mark := "+"
	if column.Total.Unknown() {
		mark = unknown
	}
	return g.Group{
		g.Map(column.Parts, func(p part) g.Node {
			return g.If(p.Width > 0, g.El("rect", h.Class(p.Class),
				g.Attr("x", percent(middle-width/2)), h.Width(percent(width)), g.Attr("y", percent(1-p.Start-p.Width)), h.Height(percent(p.Width)),
				h.TitleEl(text(column.Label+", "+p.Name+": "+p.Text)),
			))
		}),
		g.If(column.Total.Missing > 0, g.El("text",
			g.Attr("x", percent(middle)), g.Attr("y", percent(1-column.Total.AtLeast/c.Top)), g.Attr("dy", "-3"), text(mark),
		)),
	}
}
