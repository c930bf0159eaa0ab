package console

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

func (p page) html() g.Node {
	entry := func(section, address, label string) g.Node {
		return h.A(href(address), g.If(p.Section == section, h.Aria("current", "page")), text(label))
	}
	title := p.Title
	if p.At.instance != "" {
		title += " · " + p.At.instance
	}
	assets := p.At.prefix + "/assets/"
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(text(title+" · PitCrew")),
			h.Link(h.Rel("icon"), h.Href(assets+"icon.svg")),
			h.Link(h.Rel("stylesheet"), h.Href(assets+"console.css")),
			h.Script(h.Src(assets+"console.js"), h.Defer()),
		),
		h.Body(h.Data("prefix", p.At.prefix), g.If(p.At.session != "", h.Data("root", p.At.root())),
			h.A(h.Class("skip"), h.Href("#main"), text("Skip to content")),
			h.Header(h.Class("top"), h.Div(
				box("brand", h.Img(h.Src(assets+"icon.svg"), h.Width("26"), h.Height("26"), h.Alt("")), h.Span(text("PitCrew"))),
				g.If(p.At.instance != "", h.Strong(h.Class("instance"), text(p.At.instance))),
				g.If(!p.SignedOut, h.Nav(h.Aria("label", "Pages"),
					entry("overview", "/", "Overview"), entry("jobs", "/jobs", "Jobs"), entry("usage", "/usage", "Usage"),
					g.If(p.At.hasHosts, entry("hosts", "/hosts", "Hosts")), entry("config", "/config", "Config"),
				)),
				h.Button(h.ID("live"), h.Type("button"), h.Aria("live", "polite"), g.Attr("hidden")),
			)),
			h.Main(h.ID("main"), h.TabIndex("-1"),
				g.If(p.Live != "", addressAttr{"data-live", p.Live}), g.If(p.Failed, g.Attr("data-failed")),
				p.Content.html(),
			),
		),
	))
}

func (p *problemError) html() g.Node {
	return box("card empty", key("problem"), h.H1(text(p.Title)), h.P(text(p.Advice)), button("/", "Go to the overview"))
}
