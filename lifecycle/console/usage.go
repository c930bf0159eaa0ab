package console

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// mostUsageRows is the most groups that the page lists.
const mostUsageRows = 200

type usageView struct {
	history.Usage
	// Off reports that no history is kept.
	Off bool
	// Periods are those that the form offers, and Period is the name of the chosen one.
	Periods []usagePeriod
	Period  string
}

// A usagePeriod is a choice of the form. A zero time is no bound.
type usagePeriod struct {
	name, label  string
	since, until time.Time
}

// usagePeriods are whole days and months in UTC, as history's sums and the chart's columns are.
func usagePeriods(now time.Time) []usagePeriod {
	today := now.UTC().Truncate(24 * time.Hour)
	month := today.AddDate(0, 0, 1-today.Day())
	return []usagePeriod{
		{name: "7d", label: "Last 7 days", since: today.AddDate(0, 0, -6)},
		{name: "30d", label: "Last 30 days", since: today.AddDate(0, 0, -29)},
		{name: "this-month", label: "This month", since: month},
		{name: "last-month", label: "Last month", since: month.AddDate(0, -1, 0), until: month},
		{name: "year", label: "Last 12 months", since: month.AddDate(0, -11, 0)},
		{name: "all", label: "All time"},
	}
}

func groupings() []history.Grouping {
	return []history.Grouping{history.ByRepository, history.ByWorkflow, history.ByProfile}
}

func (c *Handler) usage(r *http.Request) (page, error) {
	p := page{Title: "Usage", Section: "usage", Content: usageView{Off: true}}
	if c.History == nil {
		return p, nil
	}
	by := cmp.Or(history.Grouping(r.FormValue("by")), history.ByRepository)
	if !slices.Contains(groupings(), by) {
		return p, badAddress("Usage is shown by repository, workflow or profile. Start again from Usage.")
	}
	v := usageView{Periods: usagePeriods(time.Now()), Period: cmp.Or(r.FormValue("period"), "30d")}
	chosen := slices.IndexFunc(v.Periods, func(period usagePeriod) bool { return period.name == v.Period })
	if chosen < 0 {
		return p, badAddress("This is not one of the periods that the page offers. Start again from Usage.")
	}
	var err error
	v.Usage, err = c.History.Usage(r.Context(), history.UsageQuery{By: by, Since: v.Periods[chosen].since, Until: v.Periods[chosen].until})
	p.Content = v
	return p, err
}
