package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/profile/calendar"
	"github.com/pitcrew/pitcrew/internal/text/plural"
	"github.com/pitcrew/pitcrew/profile"
)

// A profileWeek is one profile's coming week.
type profileWeek struct {
	cost   profile.Quantities
	scopes int
	week   []calendar.Stretch
}

// A workerCounter counts one kind of worker, such as the hot ones, for a capacity at a number of scopes.
type workerCounter func(c profile.Capacity, scopes int) int

// peakTotals formats the most that a config needs of the host at any moment of the coming week.
func peakTotals(c pitcrew.Config, now time.Time) string {
	var demands []*profileWeek
	byName := map[string]*profileWeek{}
	for _, pool := range c.Pools {
		spec := pool.Profile.Spec()
		if byName[spec.Name] == nil {
			byName[spec.Name] = &profileWeek{cost: spec.WithDefaults().Admission.Cost, week: calendar.Stretches(pool.Profile, now, now.AddDate(0, 0, 7))}
			demands = append(demands, byName[spec.Name])
		}
		byName[spec.Name].scopes++
	}
	quantities := []string{profile.CPUs, profile.Memory}
	for _, name := range slices.Sorted(maps.Keys(c.Budget)) {
		if !slices.Contains(quantities, name) {
			quantities = append(quantities, name)
		}
	}

	var out strings.Builder
	fmt.Fprintf(&out, "%s, in %s.\n", plural.Of(len(demands), "profile"), plural.Of(len(c.Pools), "pool"))
	table := newTable(&out)
	fmt.Fprintln(table, "PEAK\tWORKERS\t"+strings.ToUpper(strings.Join(quantities, "\t")))
	row := func(name string, count workerCounter, cell func(quantity string) string) {
		fmt.Fprintf(table, "%s\t%.0f", name, peak(demands, count, func(*profileWeek) float64 { return 1 }))
		for _, q := range quantities {
			fmt.Fprint(table, "\t"+cmp.Or(cell(q), peakAmount(demands, count, q)))
		}
		fmt.Fprintln(table)
	}
	charged := func(string) string { return "" }
	row("at max", func(c profile.Capacity, _ int) int { return c.Max }, charged)
	row("hot", func(c profile.Capacity, scopes int) int { hot, _ := calendar.Warm(c, scopes); return hot }, charged)
	row("stopped", func(c profile.Capacity, scopes int) int { _, stopped := calendar.Warm(c, scopes); return stopped }, func(q string) string {
		if q == profile.Memory { // a paused container keeps it, though it holds no lease
			return ""
		}
		return "-"
	})
	fmt.Fprint(table, "budget\t-")
	for _, q := range quantities {
		limit := "none"
		if n, ok := c.Budget[q]; ok {
			limit = formatAmount(q, n)
		} else if c.AutoBudget {
			limit = "auto"
		}
		fmt.Fprint(table, "\t"+limit)
	}
	fmt.Fprintln(table)
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

// peakAmount formats the most of a quantity that the counted workers cost together.
func peakAmount(demands []*profileWeek, count workerCounter, quantity string) string {
	unlimited := func(d *profileWeek) float64 {
		_, hasCost := d.cost[quantity]
		isResource := quantity == profile.CPUs || quantity == profile.Memory
		if hasCost || !isResource {
			return 0
		}
		return 1
	}
	if peak(demands, count, unlimited) > 0 {
		return "no limit"
	}
	return formatAmount(quantity, peak(demands, count, func(d *profileWeek) float64 { return d.cost[quantity] }))
}

// peak returns the highest sum over the counted workers at one moment. Profiles whose busy hours differ do not add up.
func peak(demands []*profileWeek, count workerCounter, each func(*profileWeek) float64) float64 {
	steps := map[int64]float64{}
	for _, d := range demands {
		for _, s := range d.week {
			n := float64(count(s.Capacity, d.scopes)) * each(d)
			steps[s.From.UnixNano()] += n
			steps[s.To.UnixNano()] -= n
		}
	}
	var sum, most float64
	for _, at := range slices.Sorted(maps.Keys(steps)) {
		sum += steps[at]
		most = max(most, sum)
	}
	return math.Round(most*1000) / 1000
}
