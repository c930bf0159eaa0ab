package console

import (
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/admission"
)

func (o overview) html() g.Node {
	return g.Group{
		box("head", h.H1(text("Overview")), small("As of "+moment(o.Time))),
		g.If(o.ShuttingDown, h.P(h.Class("notice warn"), key("shutdown"), h.Strong(text("The manager is shutting down, and accepts no new jobs.")))),
		g.Iff(o.HistoryFault != nil, func() g.Node {
			return notice("bad", "history", "History is not being recorded:", o.HistoryFault.Error()+". Jobs are not affected.")
		}),
		warnings(o.Warnings),
		h.Dl(h.Class("tiles"), g.Map(o.Totals, tile.html)),
		h.Section(h.Class("card"), h.Aria("labelledby", "budget"), h.H2(h.ID("budget"), text("Budget")), o.budgetHTML()),
		h.H2(text("Pools")),
		box("columns", key("pools"), g.Map(o.Cards, card.html), g.If(len(o.Cards) == 0, box("card empty",
			h.H3(text("There are no pools")),
			h.P(text("Add a profile under "), code("profiles"), text(" in the config, and run "), code("pitcrew reload"), text(".")),
		))),
	}
}

func (t tile) html() g.Node {
	return fact(t.Name, text(t.Text), g.If(t.Note != "", small(t.Note)))
}

func (o overview) budgetHTML() g.Node {
	switch {
	case len(o.Gauges) > 0:
		return g.Map(o.Gauges, gauge.html)
	case o.BudgetKnown:
		return box("empty", h.H3(text("There is no budget")), h.P(
			text("Each profile has its own queue, but together they can overload the host. Set "), code("admission.budget"),
			text(" in the config, and run "), code("pitcrew reload"), text("."),
		))
	}
	return box("empty", h.H3(text("The budget is unknown")),
		h.P(text("Admission has not answered. If this continues, run "), code("pitcrew explain"), text(".")),
	)
}

func (u gauge) html() g.Node {
	return box("gauge", key(u.Quantity),
		h.Div(h.H3(text(u.Quantity)), small(amount(u.Quantity, u.Held)+" of "+amount(u.Quantity, u.Total)+" held")),
		box("stack",
			u.Bar.html(),
			box("head",
				h.Ul(h.Class("legend"), g.Map(u.Bar.Parts, func(p part) g.Node {
					return h.Li(h.Class("key "+p.Class), text(p.Name+" "), h.B(text(p.Text)))
				})),
				small(holders(u.Usage)),
			),
			g.If(u.Over != "", h.P(h.Class("notice warn"), textf("Held and reserved exceed the budget by %s. Running jobs continue.", u.Over))),
		),
	)
}

func holders(u admission.Usage) string {
	var all []string
	for _, holder := range u.Holders {
		name := holder.Profile
		if holder.Owner != "" {
			name += " of owner " + holder.Owner
		}
		if holder.Absent {
			name += " (stopped or stuck)"
		}
		all = append(all, name+" "+amount(u.Quantity, holder.Amount))
	}
	return strings.Join(all, " · ")
}
