package console

import (
	"net/url"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

func (v profileView) html() g.Node {
	return g.Group{
		box("head", key("title"),
			box("stack", h.H1(text(v.Name)), g.Iff(v.Spec != nil, func() g.Node { return box("inline", tags(v.Spec.AllLabels())) })),
			button("/jobs?profile="+url.QueryEscape(v.Name), "See its jobs"),
		),
		g.If(v.Spec == nil, h.P(h.Class("notice"), key("removed"), text("This profile is no longer in the config."))),
		v.pastHTML(),
		g.Iff(v.Week != nil, v.weekHTML),
		g.If(len(v.Cards) > 0, g.Group{h.H2(text("Pools")), box("columns", key("pools"), g.Map(v.Cards, card.html))}),
	}
}

func (v profileView) pastHTML() g.Node {
	switch {
	case v.Unreadable != nil:
		return notice("bad", "unreadable", "History cannot be read:", v.Unreadable.Error())
	case v.Past == nil:
		return historyOff()
	case v.Past.Jobs == 0:
		return g.Group{v.tilesHTML(), box("card empty", h.H2(text("No jobs in the last 7 days")),
			h.P(text("Send it one with "), code("runs-on: "+v.Name), text(" to see how long jobs wait.")),
		)}
	}
	return g.Group{v.tilesHTML(), box("columns", key("waits"),
		h.Section(h.Class("sheet"), head("Wait by tier", small("Last 7 days")), h.Table(
			h.THead(h.Tr(columns("", "Tier"), columns("number", "Jobs", "p50", "p95", "Max"))),
			h.TBody(g.Map(v.Waits, tierWaits.html)),
		)),
		v.Traffic.html(),
	)}
}

func (v profileView) tilesHTML() g.Node {
	past := v.Past
	wait := g.Group{text(none)}
	cost := g.Group{text(none), h.Small(text("Set "), code("hourly_cost"), text(" to see it"))}
	if past.Waits.Count > 0 {
		wait = g.Group{text(percentile(past.Waits, past.Waits.P50)), small(slowWaits(past.Waits))}
	}
	if v.HourlyCost != 0 {
		cost = g.Group{text(money(v.IdleCost)), h.Small(textf("at %v an hour", v.HourlyCost))}
	}
	return h.Dl(h.Class("tiles"), key("past"),
		fact("Jobs in the last 7 days", textf("%d", past.Jobs), h.Small(textf("%d failed", past.Failed))),
		fact("Median wait", wait),
		fact("Idle worker time", text(duration(past.Idle)), small("and "+duration(past.Busy)+" busy")),
		fact("Idle cost", cost),
	)
}

func (w tierWaits) html() g.Node {
	waits := figures(none, none, none)
	if w.Count > 0 {
		waits = figures(percentile(w.Percentiles, w.P50), percentile(w.Percentiles, w.P95), percentile(w.Percentiles, w.Max))
	}
	return h.Tr(h.Th(h.Scope("row"), text(w.Tier)), figures(strconv.Itoa(w.Count)), waits)
}

func (v profileView) weekHTML() g.Node {
	w := v.Week
	return h.Section(h.Class("sheet"), key("week"),
		head("The week ahead", small("In "+v.Zone+". The line marks now")),
		box("week", g.Map(w.Days, day.html), axis("axis", "00", "06", "12", "18", "24")),
		h.Table(
			h.THead(h.Tr(columns("", "Window"), columns("number", "Max", "Hot", "Stopped", "Hours"))),
			h.TBody(g.Map(w.Windows, (*window).html)),
		),
		h.P(h.Class("foot soft"),
			textf("Idle worker-hours: %s hot", rounded(w.HotHours)),
			g.If(v.HourlyCost != 0, text(", which cost "+money(v.WeekCost))),
			textf("; %s stopped.", rounded(w.StoppedHours)),
			g.If(len(w.Windows) == 1, g.Group{text(" To keep workers warm only when they are wanted, give the profile a "), code("schedule"), text(".")}),
		),
	)
}

func (d day) html() g.Node {
	var spoken strings.Builder
	for _, p := range d.Bar.Parts {
		spoken.WriteString(inert.Line(p.Name) + ", " + p.Text + ". ")
	}
	return g.Group{small(d.Name), h.Div(h.Role("img"), h.Aria("label", spoken.String()), d.Bar.html())}
}

func (w *window) html() g.Node {
	return h.Tr(h.Th(h.Scope("row"), h.Class("key "+w.Class), text(w.Name)),
		figures(strconv.Itoa(w.Max), strconv.Itoa(w.Hot), strconv.Itoa(w.Stopped), rounded(w.Hours)),
	)
}
