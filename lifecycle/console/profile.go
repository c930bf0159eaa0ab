package console

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// lookBack is how much of its history a profile's page sums up.
const lookBack = 7 * 24 * time.Hour

type profileView struct {
	Name  string
	Cards []card
	// Spec and Week are nil if the profile has left the config.
	Spec *profile.Spec
	Week *week
	Zone string
	// HourlyCost is zero if there is none. WeekCost is the price of the week's hot hours, and IdleCost of the past's.
	HourlyCost, WeekCost, IdleCost float64
	// Past is nil if history is off, or if Unreadable says why it cannot be read.
	Past       *history.Summary
	Unreadable error
	Waits      []tierWaits
	Traffic    chart
}

type tierWaits struct {
	Tier string
	history.Percentiles
}

func (c *Handler) profileNamed(name string) (Profile, bool) {
	for _, p := range c.profiles() {
		if strings.EqualFold(p.Spec().Name, name) {
			return p, true
		}
	}
	return Profile{}, false
}

func (c *Handler) profile(r *http.Request) (page, error) {
	status, err := c.status(r.Context())
	if err != nil {
		return page{}, err
	}
	v := profileView{Name: r.PathValue("name")}
	for _, pool := range status.Pools {
		if strings.EqualFold(pool.Profile, v.Name) {
			v.Name = pool.Profile
			v.Cards = append(v.Cards, c.card(pool, status))
		}
	}
	if p, ok := c.profileNamed(v.Name); ok {
		served := slices.DeleteFunc(slices.Clone(v.Cards), func(k card) bool { return k.Reason == lifecycle.ReasonRemoved })
		v.plan(p, len(served), status.Time)
	}
	if c.History != nil {
		past, err := c.History.Summary(r.Context(), history.Period{Profile: v.Name, Since: status.Time.Add(-lookBack), Until: status.Time})
		v.Unreadable = err
		if err == nil {
			v.recall(past, status.Time)
		}
	}
	if v.Spec == nil && v.Cards == nil && (v.Past == nil || v.Past.Jobs == 0) {
		return page{}, &problemError{http.StatusNotFound, "There is no such profile", "The overview lists the current profiles."}
	}
	return page{Title: v.Name, Live: profilePath(v.Name), Content: v}, nil
}

// plan adds what the config says of the profile.
func (v *profileView) plan(p Profile, scopes int, now time.Time) {
	zone := cmp.Or(p.Location, time.Local)
	spec := p.Spec()
	w := newWeek(p, scopes, now.In(zone))
	v.Name = spec.Name
	v.Spec = &spec
	v.Week = &w
	v.Zone = zone.String()
	if zone == time.Local {
		v.Zone = "this host's time zone"
	}
	v.HourlyCost = p.HourlyCost
	v.WeekCost = p.HourlyCost * w.HotHours
}

// recall adds what history says of the profile.
func (v *profileView) recall(past history.Summary, now time.Time) {
	v.Past = &past
	v.IdleCost = v.HourlyCost * past.Idle.Hours()
	for _, tier := range tiers() {
		v.Waits = append(v.Waits, tierWaits{tier, past.Tiers[lifecycle.Tier(tier)]})
	}
	v.Waits = append(v.Waits, tierWaits{"all", past.Waits})

	jobs := map[int64]int{}
	for _, h := range past.Hours {
		jobs[h.Start.Unix()] = h.Jobs
	}
	// History may have begun with the first hour on record, so those before it are unknown.
	var points []point
	blank := math.NaN()
	for t := now.Add(-lookBack).Truncate(time.Hour); !t.After(now); t = t.Add(time.Hour) {
		value := blank
		if n, recorded := jobs[t.Unix()]; recorded {
			value = float64(n)
			blank = 0
		}
		points = append(points, point{t, value})
	}
	v.Traffic = plot(chart{Class: "cpu", Name: "Jobs per hour"}, points, 0, time.Hour, rounded, "Mon 2 Jan")
}
