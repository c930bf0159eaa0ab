package console

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

func (lines configView) html() g.Node {
	content := h.Ol(h.Class("lines source"), g.Map(lines, configLine.html))
	if len(lines) == 0 {
		content = box("empty", h.H3(text("There is no config file")),
			h.P(text("To see one here, start the manager with "), code("pitcrew run --config FILE"), text(".")),
		)
	}
	return g.Group{
		h.Div(h.H1(text("Config")), h.P(h.Class("soft"), text("To change it, edit the file and run "), code("pitcrew reload"), text("."))),
		h.Section(h.Class("sheet"), head("Current config", small("Secrets are masked")), content),
	}
}

func (l configLine) html() g.Node {
	return h.Li(h.Span(decorative(), textf("%d", l.Number)), h.Samp(h.B(text(l.Key)), text(l.Value), h.I(text(l.Comment))))
}
