package console

import (
	"cmp"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func (l hostList) html() g.Node {
	return g.Group{
		box("head", h.H1(text("Hosts")), small(l.Summary)),
		h.Dl(h.Class("tiles"), g.Map(l.Totals, tile.html)),
		g.If(l.CanSearch, searchForm("")),
		g.Map(l.Sheets, hostSheet.html),
		g.If(len(l.Sheets) == 1, box("card empty", key("alone"), h.H2(text("There are no other hosts")), h.P(
			text("List their addresses under "), code("peers"), text(" in the config, and run "), code("pitcrew reload"), text("."),
		))),
	}
}

func (s hostSheet) html() g.Node {
	title := box("inline",
		h.H2(h.A(h.Class("name"), href(s.URL+"/"), text(s.Name))),
		g.If(s.URL == "", h.Span(h.Class("tag"), text("this host"))),
	)
	if s.Status == nil {
		return h.Section(h.Class("sheet host"), key("host "+s.URL),
			box("head", title, h.Span(h.Class("pill warn"), text("unknown"))),
			box("stack foot", h.P(h.Class("notice warn"), text(sentence(s.Problem)+"."))),
		)
	}
	return h.Section(h.Class("sheet host"), key("host "+s.URL),
		box("head", title, h.Small(h.Class("clip"), text(s.Room))),
		h.Table(h.Class("jobs"), h.Aria("label", "Pools"),
			h.THead(h.Tr(columns("", "Profile", "State"), columns("number", "Busy", "Idle", "Starting", "Stopped", "Waiting"))),
			h.TBody(g.Map(s.Pools, s.poolHTML)),
		),
		g.If(s.Status.ShuttingDown || len(s.Warnings) > 0, box("stack foot",
			g.If(s.Status.ShuttingDown, notice("warn", "shutdown", "Shutting down:", "it accepts no new jobs.")),
			warnings(s.Warnings),
		)),
	)
}

func (s hostSheet) poolHTML(k card) g.Node {
	count := func(label, figure string) g.Node {
		return h.Td(h.Class("number"), h.Data("label", label), text(figure))
	}
	pool := []lifecycle.PoolStatus{k.PoolStatus}
	why := cmp.Or(k.Detail, k.Queue)
	return h.Tr(key(k.Profile+" "+k.Scope),
		h.Td(h.A(h.Class("name clip"), href(s.URL+profilePath(k.Profile)), text(k.Profile)), h.Small(h.Class("clip"), text(shortScope(k.Scope)))),
		h.Td(k.pill(), g.If(why != "", h.Small(h.Class("clip"), text(sentence(why))))),
		count("busy", workersIn(pool, lifecycle.Busy)),
		count("idle", workersIn(pool, lifecycle.Idle)),
		count("starting", workersIn(pool, lifecycle.Preparing, lifecycle.Starting)),
		count("stopped", workersIn(pool, lifecycle.Stopped)),
		count("waiting", waiting.Count(k.PoolStatus)),
	)
}
