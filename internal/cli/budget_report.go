package cli

import (
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/lifecycle/waiting"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
)

// budgetReport shows how each quantity is used, or says that there is no budget.
func budgetReport(budget []admission.Usage) string {
	switch {
	case budget == nil:
		return "Budget: " + unknown + "\n"
	case len(budget) == 0:
		return "There is no budget. Each profile has its own queue, but together they can overload the host.\n"
	}
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "BUDGET\tTOTAL\tHELD\tRESERVED\tLENT\tSET ASIDE\tFREE")
	for _, u := range budget {
		row := []string{inert.Flat(u.Quantity)}
		for _, n := range []float64{u.Total, u.Held, u.Reserved, u.Lent, u.SetAside, u.Free} {
			row = append(row, formatAmount(u.Quantity, n))
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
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
			promise, _ := waiting.Guarantee(p)
			fmt.Fprintf(table, "%s\t%s\n", inert.Flat(p.Profile), promise)
		}
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}
