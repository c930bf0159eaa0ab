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

// A demand is one profile's coming week.
type demand struct {
	cost   profile.Quantities
	scopes int
	week   []calendar.Stretch
}

// A tier counts some of the workers that a capacity means at so many scopes.
type tier func(c profile.Capacity, scopes int) int

// totals words the most that a config asks of the host at any moment of the coming week.
func totals(c pitcrew.Config, now time.Time) string {
	var demands []*demand
	byName := map[string]*demand{}
	for _, pool := range c.Pools {
		spec := pool.Profile.Spec()
		if byName[spec.Name] == nil {
			byName[spec.Name] = &demand{cost: spec.WithDefaults().Admission.Cost, week: calendar.Stretches(pool.Profile, now, now.AddDate(0, 0, 7))}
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
	row := func(name string, count tier, cell func(quantity string) string) {
		fmt.Fprintf(table, "%s\t%.0f", name, peak(demands, count, func(*demand) float64 { return 1 }))
		for _, q := range quantities {
			fmt.Fprint(table, "\t"+cmp.Or(cell(q), peakAmount(demands, count, q)))
		}
		fmt.Fprintln(table)
	}
	charged := func(string) string { return "" }
	row("at once", func(c profile.Capacity, _ int) int { return c.Max }, charged)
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
			limit = amount(q, n)
		} else if c.AutoBudget {
			limit = "auto"
		}
		fmt.Fprint(table, "\t"+limit)
	}
	fmt.Fprintln(table)
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

// peakAmount words the most of a quantity that a tier's workers cost together.
func peakAmount(demands []*demand, count tier, quantity string) string {
	unlimited := func(d *demand) float64 {
		if _, set := d.cost[quantity]; set || quantity != profile.CPUs && quantity != profile.Memory {
			return 0
		}
		return 1
	}
	if peak(demands, count, unlimited) > 0 {
		return "no limit"
	}
	return amount(quantity, peak(demands, count, func(d *demand) float64 { return d.cost[quantity] }))
}

// peak returns the highest sum over a tier's workers at one moment. Profiles whose busy hours differ do not add up.
func peak(demands []*demand, count tier, each func(*demand) float64) float64 {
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
