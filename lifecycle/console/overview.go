package console

import (
	"math"
	"net/http"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
)

type overview struct {
	lifecycle.Status
	Totals      []tile
	BudgetKnown bool
	Gauges      []gauge
	Cards       []card
	// HistoryFault is why history cannot be written, if it cannot.
	HistoryFault error
}

func (c *Handler) overview(r *http.Request) (page, error) {
	status, err := c.status(r.Context())
	if err != nil {
		return page{}, err
	}
	o := overview{Status: status, BudgetKnown: status.Budget != nil, Totals: totalsOf(status.Pools)}
	if c.History != nil {
		o.HistoryFault = c.History.Fault()
	}
	for _, u := range status.Budget {
		o.Gauges = append(o.Gauges, newGauge(u))
	}
	for _, p := range status.Pools {
		o.Cards = append(o.Cards, c.card(p, status))
	}
	return page{Title: "Overview", Section: "overview", Live: "/", Content: o}, nil
}

// A tile shows one total. Its Note may be empty.
type tile struct{ Name, Text, Note string }

func totalsOf(pools []lifecycle.PoolStatus) []tile {
	return []tile{
		{Name: "Jobs running", Text: workersIn(pools, lifecycle.Busy)},
		{Name: "Jobs waiting", Text: jobsWaitingIn(pools), Note: fullPools(pools)},
		{Name: "Idle workers", Text: workersIn(pools, lifecycle.Idle), Note: startingWorkers(pools)},
		{Name: "Stopped workers", Text: workersIn(pools, lifecycle.Stopped)},
	}
}

// startingWorkers says how many workers are starting, if any is.
func startingWorkers(pools []lifecycle.PoolStatus) string {
	starting := 0
	for _, p := range pools {
		starting += p.Count(lifecycle.Preparing, lifecycle.Starting)
	}
	if starting == 0 {
		return ""
	}
	return "and " + workersIn(pools, lifecycle.Preparing, lifecycle.Starting) + " starting"
}

// fullPools says how many pools are full, if any is.
func fullPools(pools []lifecycle.PoolStatus) string {
	full := 0
	for _, p := range pools {
		if p.Full() {
			full++
		}
	}
	if full == 0 {
		return ""
	}
	return plural.Of(full, "full pool") + ": more may wait on GitHub"
}

// A gauge draws one quantity of the budget.
type gauge struct {
	admission.Usage
	Bar bar
	// Over is by how much the budget is exceeded. It is empty if it is not.
	Over string
}

func newGauge(u admission.Usage) gauge {
	of := func(class, name string, n float64) part {
		return part{Class: class, Name: name, Text: amount(u.Quantity, n), Width: n}
	}
	held := of("held", "Held", u.Held)
	held.Width -= u.Lent // which is drawn next to it
	g := gauge{Usage: u, Bar: stacked(u.Total,
		held, of("lent", "of which lent", u.Lent), of("reserved", "Reserved", u.Reserved),
		of("aside", "Set aside", u.SetAside), of("free", "Free", u.Free),
	)}
	if over := math.Round((u.Held+u.Reserved-u.Total)*1000) / 1000; over > 0 {
		g.Over = amount(u.Quantity, over)
		g.Bar.Mark = u.Total / (u.Total + over)
	}
	return g
}
