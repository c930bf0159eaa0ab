package console

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

func (b bar) html() g.Node {
	line := func(at float64) g.Node {
		return g.Group{g.Attr("x1", percent(at)), g.Attr("x2", percent(at)), g.Attr("y2", "100%")}
	}
	return h.SVG(h.Class("bar"), decorative(),
		g.Map(b.Parts, func(p part) g.Node {
			return g.If(p.Width != 0, g.El("rect", h.Class(p.Class), g.Attr("x", percent(p.Start)), h.Width(percent(p.Width)), h.Height("100%"),
				h.TitleEl(text(p.Name+": "+p.Text)),
			))
		}),
		g.Map(b.Cuts, func(at float64) g.Node { return g.El("line", line(at)) }),
		g.If(b.Mark != 0, g.El("line", h.Class("mark"), line(b.Mark))),
	)
}

func (c chart) html() g.Node {
	content := box("empty", h.P(text("The backend has not reported this.")))
	if c.Curve != "" {
		path := func(class, outline string) g.Node { return g.El("path", h.Class(class), g.Attr("d", outline)) }
		content = box("chart",
			axis("axis up", c.Top, c.Middle, "0"),
			g.Iff(len(c.Steps) > 0, func() g.Node { return stepBands(c.Steps) }),
			h.SVG(g.Attr("viewBox", fmt.Sprint("0 0 ", chartWidth, chartHeight)), g.Attr("preserveAspectRatio", "none"),
				h.Role("img"), h.Aria("label", fmt.Sprintf("%s from %s to %s. %s", c.Name, c.From, c.To, c.Summary)),
				path("rule", fmt.Sprintf("M0,0H%[1]dM0,%[2]dH%[1]dM0,%[3]dH%[1]d", chartWidth, chartHeight/2, chartHeight)),
				path("area", c.Area), path("curve", c.Curve),
			),
			axis("axis", c.From, c.To),
		)
	}
	return h.Section(h.Class("card "+c.Class), key(c.Name), head(c.Name, small(c.Summary)), content)
}

func axis(class string, labels ...string) g.Node {
	return box(class, decorative(), g.Map(labels, func(label string) g.Node { return h.Span(text(label)) }))
}
