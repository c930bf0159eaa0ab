package console

import (
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/lifecycle"
)

func (l jobList) html() g.Node {
	if l.Off {
		return g.Group{h.H1(text("Jobs")), historyOff()}
	}
	return g.Group{
		h.H1(text("Jobs")),
		l.formHTML(),
		box("sheet", key("jobs"), l.tableHTML()),
		g.If(l.Latest != "" || l.Older != "", h.Nav(h.Class("head"), h.Aria("label", "More jobs"),
			h.Span(g.If(l.Latest != "", button(l.Latest, "← Latest"))),
			g.If(l.Older != "", button(l.Older, "Older →", h.Rel("next"))),
		)),
	}
}

func (l jobList) formHTML() g.Node {
	field := func(name, value, hint string) g.Node {
		return g.Group{h.Name(name), h.Value(value), h.Placeholder(hint), h.MaxLength(strconv.Itoa(longestFilter))}
	}
	exact := g.Group{h.AutoCapitalize("none"), h.SpellCheck("false")}
	return h.Form(h.Class("filters"), addressAttr{"action", "/jobs"}, h.Role("search"), keep(),
		h.Label(text("Job name"), h.Input(h.Type("search"), field("name", l.Filter.Name, "contains"))),
		h.Label(text("Repository"), h.Input(field("repository", l.Filter.Repository, "owner/name"), exact)),
		h.Label(text("Workflow"), h.Input(field("workflow", l.Filter.Workflow, "ci.yml"), exact)),
		h.Label(text("Branch"), h.Input(field("branch", l.Filter.Branch, "main"), exact)),
		g.Map(l.Menus, menu.html),
		box("inline", h.Button(h.Class("primary"), text("Filter")), g.If(l.Filtered, button("/jobs", "Clear"))),
	)
}

func (m menu) html() g.Node {
	return h.Label(text(m.Label), h.Select(h.Name(m.Name),
		h.Option(h.Value(""), text("any")),
		g.Map(m.Choices, func(choice string) g.Node {
			return h.Option(h.Value(choice), g.If(choice == m.Chosen, h.Selected()), text(choice))
		}),
	))
}

func (l jobList) tableHTML() g.Node {
	switch {
	case len(l.Rows) > 0:
		return h.Table(h.Class("jobs"), h.Aria("label", "Jobs, the latest first"),
			h.THead(h.Tr(columns("", "Job", "Result", "Profile"), columns("number", "Waited", "Ran", "Assigned"))),
			h.TBody(g.Map(l.Rows, jobRow.html)),
		)
	case l.Filtered || l.Latest != "":
		return box("empty", h.H2(text("No job matches")), h.P(
			text("Widen the filters, or "), link("/jobs", "see all jobs"), text(". Give a repository's full name, as "), code("owner/name"), text("."),
		))
	}
	return box("empty", h.H2(text("No jobs yet")), h.P(
		text("Put a profile's name in a workflow's "), code("runs-on"), text(", and start a run. The job will appear here once GitHub assigns it."),
	))
}

func (j jobRow) html() g.Node {
	return h.Tr(key(j.Ref()),
		h.Td(
			h.A(h.Class("name clip"), href(jobPath(j.Ref())), text(j.Title)),
			h.Small(h.Class("clip"), text(j.Repository), g.If(j.Branch != "", text(" · "+j.Branch)), g.If(j.Trigger != "", text(" · "+j.Trigger))),
		),
		h.Td(pill(j.Outcome), g.If(j.Cause != "" && j.Cause != lifecycle.CauseFinished, g.Group{text(" "), small(words(j.Cause))})),
		h.Td(profileLink(j.Profile), text(" "), small(words(j.Tier))),
		h.Td(h.Class("number"), h.Data("label", "waited"), text(j.Waited)),
		h.Td(h.Class("number"), h.Data("label", "ran"), text(j.Ran)),
		h.Td(h.Class("number soft"), text(moment(j.Seen))),
	)
}
