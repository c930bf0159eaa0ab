package console

import (
	"cmp"
	"fmt"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
)

const (
	// leastBar is the width at which a short step's bar can still be seen, and leastLabelled that at which its band has room for a number.
	leastBar      = 0.006
	leastLabelled = 0.05
)

// html shows the steps, whose output is at an address on GitHub. That may be empty.
func (v stepsView) html(output string) g.Node {
	where := small("Their output is on GitHub")
	if output != "" {
		where = h.Small(text("Their output is "), h.A(href(output), h.Rel("noreferrer"), text("on GitHub ↗")))
	}
	return h.Section(h.Class("sheet"), key("steps"),
		head("Steps", where),
		g.If(len(v.Rows) > 0, h.Ol(h.Class("step-list"), g.Map(v.Rows, stepRow.html))),
		g.If(len(v.Rows) == 0, box("empty", h.P(
			text("No steps are known. They are read from the runner's trace, which it prints if the image or the profile's env sets "),
			code("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT=1"), text("."),
		))),
		g.If(v.Incomplete, h.P(h.Class("foot soft"), text("Some steps may be missing: the worker's output has a gap, or lists too many steps."))),
	)
}

func (v stepsView) failedHTML() g.Node {
	return h.P(h.Class("notice bad"), key("failed step"), h.Strong(text(sentence(jobreport.Blame(*v.Failed)))))
}

func (r stepRow) html() g.Node {
	drawn := r.Part
	drawn.Width = max(drawn.Width, leastBar)
	drawn.Start = min(drawn.Start, 1-drawn.Width)
	note := jobreport.StepNote(r.Step)
	return h.Li(h.Class(r.Part.Class),
		small(strconv.Itoa(r.Number)),
		h.Div(h.Span(h.Class("clip"), text(cmp.Or(r.Name, unknown))), g.If(note != "", small(note)), g.If(r.Peak != "", small(r.Peak))),
		pill(r.State),
		h.Span(h.Class("number"), text(r.Took)),
		g.If(r.State != "skipped", bar{Parts: []part{drawn}}.html()),
	)
}

// stepBands draws steps across a chart's plot.
func stepBands(rows []stepRow) g.Node {
	return h.SVG(h.Class("bands"), decorative(), g.Map(rows, func(r stepRow) g.Node {
		p := r.Part
		return g.El("g", h.Class(p.Class), h.TitleEl(text(fmt.Sprintf("%s: %s", p.Name, p.Text))),
			g.El("rect", g.Attr("x", percent(p.Start)), h.Width(percent(p.Width)), h.Height("100%")),
			g.If(p.Width >= leastLabelled, g.El("text", g.Attr("x", percent(p.Start+p.Width/2)), g.Attr("y", "-5"), text(strconv.Itoa(r.Number)))),
		)
	}))
}
