package console

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

func searchForm(sought string) g.Node {
	return h.Form(h.Class("filters search"), addressAttr{"action", "/hosts/jobs"}, h.Role("search"), keep(),
		h.Label(text("Find a run or a job on any host"), h.Input(
			h.Type("search"), h.Name("id"), h.Value(sought), h.Placeholder("Its id, or a link from GitHub"),
			h.Required(), h.AutoCapitalize("none"), h.SpellCheck("false"),
		)),
		h.Button(h.Class("primary"), text("Find")),
	)
}

func (v foundView) html() g.Node {
	return g.Group{
		h.H1(text("Jobs on all hosts")),
		searchForm(v.Sought),
		g.Map(v.Unknown, func(host Host) g.Node {
			return notice("warn", "unknown", host.Name+" could not be searched:", host.Problem+".")
		}),
		box("sheet", v.tableHTML()),
	}
}

func (v foundView) tableHTML() g.Node {
	switch {
	case len(v.Rows) > 0:
		return h.Table(h.Class("jobs found"), h.Aria("label", "Jobs, the oldest first"),
			h.THead(h.Tr(columns("", "Job", "Result", "Host"), columns("number", "Ran", "Assigned"))),
			h.TBody(g.Map(v.Rows, foundRow.html)),
		)
	case len(v.Unknown) > 0:
		return box("empty", h.H2(text("No host that answered has it")), h.P(text("It may be on a host that could not be searched.")))
	}
	return box("empty", h.H2(text("No host has it")), h.P(text("It may have run on other runners, or be older than history keeps.")))
}

func (j foundRow) html() g.Node {
	return h.Tr(
		h.Td(h.A(h.Class("name clip"), href(j.Host.URL+jobPath(j.Ref())), text(j.Title)), h.Small(h.Class("clip"), text(j.Repository))),
		h.Td(pill(j.Outcome)),
		h.Td(link(j.Host.URL+"/", j.Host.Name), text(" "), small(j.Profile)),
		h.Td(h.Class("number"), h.Data("label", "ran"), text(j.Ran)),
		h.Td(h.Class("number soft"), text(moment(j.Seen))),
	)
}
