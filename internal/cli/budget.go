package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// budgetReport accounts for each quantity, or says that there is no account.
func budgetReport(budget []admission.Usage) string {
	switch {
	case budget == nil:
		return "Budget: " + unknown + "\n"
	case len(budget) == 0:
		return "There is no budget, so profiles have queue isolation only: together they can overload the host.\n"
	}
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "BUDGET\tTOTAL\tHELD\tRESERVED\tLENT\tSET ASIDE\tFREE")
	for _, u := range budget {
		row := []string{inert.Flat(u.Quantity)}
		for _, n := range []float64{u.Total, u.Held, u.Reserved, u.Lent, u.SetAside, u.Free} {
			row = append(row, amount(u.Quantity, n))
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

// amount words an amount without its quantity's name.
func amount(quantity string, n float64) string {
	text, _, _ := strings.Cut(profile.Quantities{quantity: n}.String(), " ")
	return text
}

// guaranteeReport has a line for each profile, however many scopes it is served at.
func guaranteeReport(pools []lifecycle.PoolStatus) string {
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "PROFILE\tGUARANTEE")
	seen := map[string]bool{}
	for _, p := range pools {
		if !seen[p.Profile] {
			seen[p.Profile] = true
			promise, _ := guarantee(p)
			fmt.Fprintf(table, "%s\t%s\n", inert.Flat(p.Profile), promise)
		}
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

// guarantee words what a profile can count on, and the terms on which it can.
func guarantee(p lifecycle.PoolStatus) (promise, terms string) {
	switch {
	case p.Condition == lifecycle.Paused:
		return "none while it is paused", ""
	case p.Reason == lifecycle.ReasonRemoved, p.Reason == lifecycle.ReasonShutdown:
		return "none while it drains", ""
	case p.Withheld.Reason == admission.TooLarge:
		return "none", "it cannot start under this budget"
	}
	reserved := ", for " + plural.Of(p.Reserved, "worker")
	switch p.Guarantee {
	case admission.StartAtOnce:
		if p.Condition == lifecycle.Withheld && p.Withheld.Reason == admission.OverBudget {
			return "start at once" + reserved, "it holds again once the host is within its budget"
		}
		return "start at once" + reserved, "jobs beyond that compete for what is not reserved"
	case admission.NextFreed:
		return "next capacity freed" + reserved, "the reservation is lent while unused, so a job may wait for a borrower's to end"
	case admission.FairShare:
		return "fair share", "it takes turns by weight for what is not reserved"
	case admission.SpareOnly:
		return "spare capacity only", "it fits only while others leave their reservations unused, and may wait without bound"
	case admission.IsolationOnly:
		return "queue isolation only", "no budget covers it, so it competes for the host unchecked"
	case "":
		return unknown, ""
	default:
		return inert.Flat(string(p.Guarantee)), ""
	}
}
