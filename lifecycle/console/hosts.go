package console

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// A Host is one of the managers that the console shows together.
type Host struct {
	Name string
	// URL is the root of its console, with no slash at the end. Empty means this console.
	URL string
	// Status is nil if it is unknown, and Problem then says why.
	Status  *lifecycle.Status
	Problem string
}

type hostList struct {
	// Summary counts the hosts, and those that are unknown.
	Summary   string
	Totals    []tile
	Sheets    []hostSheet
	CanSearch bool
}

// A hostSheet shows one host. Only its Host is set if that is unknown.
type hostSheet struct {
	Host
	Pools []card
	// Room says what is held of its budget.
	Room string
	// Warnings are the host's own, and then those of its pools.
	Warnings []string
}

func (c *Handler) hosts(r *http.Request) (page, error) {
	if c.Hosts == nil {
		return page{}, &problemError{http.StatusNotFound, "There are no other hosts", "Set Hosts in the program's console.Handler."}
	}
	list := hostList{CanSearch: c.Search != nil}
	var pools []lifecycle.PoolStatus
	unknownHosts := 0
	for _, host := range c.Hosts(r.Context()) {
		list.Sheets = append(list.Sheets, c.hostSheet(host))
		if host.Status != nil {
			pools = append(pools, host.Status.Pools...)
			continue
		}
		unknownHosts++
		// A pool of which nothing is known makes each total a lower bound.
		pools = append(pools, lifecycle.PoolStatus{})
	}
	list.Totals = totalsOf(pools)
	list.Summary = plural.Of(len(list.Sheets), "host")
	if unknownHosts > 0 {
		list.Summary += fmt.Sprintf(", %d unknown", unknownHosts)
	}
	return page{Title: "Hosts", Section: "hosts", Live: "/hosts", Content: list}, nil
}

func (c *Handler) hostSheet(host Host) hostSheet {
	sheet := hostSheet{Host: host}
	if host.Status == nil {
		return sheet
	}
	sheet.Room = budgetSummary(*host.Status)
	sheet.Warnings = append(sheet.Warnings, host.Status.Warnings...)
	for _, p := range host.Status.Pools {
		// A row does not explain the budget, which is the costly part of a card.
		sheet.Pools = append(sheet.Pools, c.card(p, lifecycle.Status{Time: host.Status.Time}))
		for _, warning := range p.Warnings {
			sheet.Warnings = append(sheet.Warnings, fmt.Sprintf("%.100s: %s", p.Profile, warning))
		}
	}
	return sheet
}

func budgetSummary(s lifecycle.Status) string {
	switch {
	case s.Budget == nil:
		return "Its budget is unknown"
	case len(s.Budget) == 0:
		return "No budget"
	}
	var held []string
	for _, u := range s.Budget {
		held = append(held, fmt.Sprintf("%s of %s %s", amount(u.Quantity, u.Held), amount(u.Quantity, u.Total), u.Quantity))
	}
	return "Holds " + strings.Join(held, " · ")
}
