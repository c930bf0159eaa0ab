package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// longestCell is the most characters in a cell of a host's table. One long cell would widen every row.
const longestCell = 100

// hostStatuses is the JSON form of pitcrew status --all.
type hostStatuses struct {
	Hosts []peers.Host `json:"hosts"`
}

// hostsReport formats several hosts for a terminal: their pools, their room, and then warnings.
func hostsReport(hosts []peers.Host, colour bool) string {
	report := hostPoolTable(hosts, colour) + "\n" + hostRoomTable(hosts)
	if warnings := hostWarnings(hosts); warnings != "" {
		report += "\n" + warnings
	}
	return report
}

func hostPoolTable(hosts []peers.Host, colour bool) string {
	var out strings.Builder
	table := newTable(&out)
	scopes := hasSeveralScopes(hosts)
	row := func(host, profile, scope, counts, state string) {
		names := cells(host, profile)
		if scopes {
			names = cells(host, profile, scope)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", names, counts, state)
	}
	row("HOST", "PROFILE", "SCOPE", cells("BUSY", "IDLE", "STARTING", "STOPPED", "WAITING"), "STATE")
	for _, h := range hosts {
		switch {
		case h.Status == nil:
			row(h.Name, unknown, unknown, cells(unknown, unknown, unknown, unknown, unknown), "unknown: "+inert.Flat(h.Problem))
		case len(h.Status.Pools) == 0:
			row(h.Name, "-", "-", cells("0", "0", "0", "0", "0"), "it has no pools")
		default:
			for _, p := range h.Status.Pools {
				row(h.Name, p.Profile, shortURL(p.Scope), countCells(p), stateCell(p, h.Status.Time, colour))
			}
		}
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

func hasSeveralScopes(hosts []peers.Host) bool {
	scopes := map[string]bool{}
	for _, h := range knownHosts(hosts) {
		for _, p := range h.Status.Pools {
			scopes[p.Scope] = true
		}
	}
	return len(scopes) > 1
}

func hostRoomTable(hosts []peers.Host) string {
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "HOST\tFREE DISK\tBUDGET HELD")
	for _, h := range hosts {
		status := cmp.Or(h.Status, &lifecycle.Status{})
		fmt.Fprintln(table, cells(h.Name, leastFreeDisk(status.Pools), budgetHeld(status.Budget)))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

// leastFreeDisk gives the fullest of the disks that could be measured.
func leastFreeDisk(pools []lifecycle.PoolStatus) string {
	var amounts []int64
	for _, p := range pools {
		if p.FreeDisk != nil {
			amounts = append(amounts, *p.FreeDisk)
		}
	}
	if len(amounts) == 0 {
		return unknown
	}
	return formatBytes(slices.Min(amounts))
}

func budgetHeld(budget []admission.Usage) string {
	if budget == nil {
		return unknown
	}
	var held []string
	for _, u := range budget {
		held = append(held, fmt.Sprintf("%s of %s %s", formatAmount(u.Quantity, u.Held), formatAmount(u.Quantity, u.Total), u.Quantity))
	}
	return cmp.Or(strings.Join(held, ", "), "no budget")
}

func hostWarnings(hosts []peers.Host) string {
	var out strings.Builder
	for _, h := range knownHosts(hosts) {
		prefix := "warning: " + cells(h.Name) + ": "
		if h.Status.ShuttingDown {
			fmt.Fprintln(&out, prefix+"its manager is shutting down")
		}
		writeLines(&out, prefix, h.Status.Warnings)
		for _, p := range h.Status.Pools {
			writeLines(&out, prefix+cells(p.Profile)+": ", p.Warnings)
		}
	}
	return out.String()
}

// hostWorkersReport is [workerReport] for several hosts.
func hostWorkersReport(hosts []peers.Host) string {
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "HOST\t"+workerHeading)
	for _, h := range hosts {
		if h.Status == nil {
			fmt.Fprintf(table, "%s\tunknown: %s\n", cells(h.Name, unknown, unknown, unknown, unknown, unknown, unknown), inert.Flat(h.Problem))
			continue
		}
		for _, row := range workerRows(*h.Status) {
			fmt.Fprintln(table, cells(h.Name)+"\t"+cells(row...))
		}
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

func knownHosts(hosts []peers.Host) []peers.Host {
	return slices.DeleteFunc(slices.Clone(hosts), func(h peers.Host) bool { return h.Status == nil })
}

// cells joins a peer's texts into a part of a table's row.
func cells(texts ...string) string {
	var safe []string
	for _, text := range texts {
		safe = append(safe, fmt.Sprintf("%.*s", longestCell, inert.Flat(text)))
	}
	return strings.Join(safe, "\t")
}
