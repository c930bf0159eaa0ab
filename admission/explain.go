package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/profile"
)

// Describe says in a line why demand waits, given the budget's usage at the time.
func (w Withheld) Describe(budget []Usage) string {
	var text string
	switch w.Reason {
	case AtMax:
		return "at its max"
	case Unaccounted:
		return "waiting for another process to report what it uses"
	case MakingRoom:
		return "idle workers are making room"
	case NextInLine:
		text = "next in line"
	case Queued:
		text = "behind " + w.Behind
	case Reserved:
		text = "the unused capacity is reserved for others"
	case NoSpare:
		text = "waiting for spare capacity"
	case OverBudget:
		text = "the host is over its budget"
	case TooLarge:
		text = "too large for the budget"
	default:
		text = string(w.Reason)
	}
	for i, name := range slices.Sorted(maps.Keys(w.Needs)) {
		amount, unit, _ := strings.Cut(profile.Quantities{name: w.Needs[name]}.String(), " ")
		joiner := " and"
		if i == 0 {
			joiner = ", needs"
		}
		text += fmt.Sprintf("%s %s more %s%s", joiner, amount, unit, largestHolder(budget, name))
	}
	return text
}

func largestHolder(budget []Usage, quantity string) string {
	i := slices.IndexFunc(budget, func(u Usage) bool { return u.Quantity == quantity })
	if i < 0 || len(budget[i].Holders) == 0 {
		return ""
	}
	number := func(amount float64) string {
		text, _, _ := strings.Cut(profile.Quantities{quantity: amount}.String(), " ")
		return text
	}
	holder := slices.MaxFunc(budget[i].Holders, func(a, b Holder) int { return cmp.Compare(a.Amount, b.Amount) })
	name := holder.Profile
	if holder.Owner != "" {
		name += " of owner " + holder.Owner
	}
	return fmt.Sprintf(" (%s holds %s of %s)", name, number(holder.Amount), number(budget[i].Total))
}
