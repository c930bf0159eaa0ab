package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// longestFilter is the most bytes in one field of the form.
const longestFilter = 256

type jobList struct {
	// Off reports that no history is kept.
	Off    bool
	Filter history.Filter
	Menus  []menu
	// Filtered reports that some field of the form is set.
	Filtered bool
	Rows     []jobRow
	// Latest and Older are the addresses of other pages, if there are any.
	Latest, Older string
}

// A menu is a field of the form that offers choices.
type menu struct {
	Name, Label, Chosen string
	Choices             []string
}

// A jobRow is a job with its figures in words.
type jobRow struct {
	history.Job
	Title, Outcome, Waited, Ran string
}

func (c *Handler) jobs(r *http.Request) (page, error) {
	p := page{Title: "Jobs", Section: "jobs", Content: jobList{Off: true}}
	if c.History == nil {
		return p, nil
	}
	now := time.Now()
	form := url.Values{}
	for _, name := range []string{"name", "repository", "workflow", "branch", "profile", "result", "cause", "tier", "since"} {
		value := strings.TrimSpace(r.FormValue(name))
		if len(value) > longestFilter {
			return p, badAddress(fmt.Sprintf("The filter %s is longer than %d bytes. Shorten it.", name, longestFilter))
		}
		if value != "" {
			form.Set(name, value)
		}
	}
	filter, err := jobFilter(form, now)
	if err != nil {
		return p, err
	}
	filter.Page = r.FormValue("page")
	found, err := c.History.Jobs(r.Context(), filter)
	if err != nil {
		return p, err
	}

	list := jobList{Filter: filter, Filtered: len(form) > 0, Menus: c.menus(form)}
	for _, j := range found.Jobs {
		list.Rows = append(list.Rows, newJobRow(j, now))
	}
	if first := strings.TrimSuffix("/jobs?"+form.Encode(), "?"); filter.Page == "" {
		p.Live = first
	} else {
		list.Latest = first
	}
	if found.Next != "" {
		form.Set("page", found.Next)
		list.Older = "/jobs?" + form.Encode()
	}
	p.Content = list
	return p, nil
}

func jobFilter(form url.Values, now time.Time) (history.Filter, error) {
	f := history.Filter{
		Name: form.Get("name"), Repository: form.Get("repository"), Profile: form.Get("profile"),
		Workflow: form.Get("workflow"), Branch: form.Get("branch"), Cause: lifecycle.Cause(form.Get("cause")),
		Result: form.Get("result"), Tier: lifecycle.Tier(form.Get("tier")),
	}
	f, err := f.Clean()
	if err != nil {
		return f, badAddress("The filter " + err.Error() + ".")
	}
	if form.Has("since") {
		age, ok := map[string]time.Duration{"hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour}[form.Get("since")]
		if !ok {
			return f, badAddress("The filter since must be hour, day or week.")
		}
		f.Since = now.Add(-age)
	}
	return f, nil
}

func tiers() []string {
	return []string{string(lifecycle.TierHot), string(lifecycle.TierStopped), string(lifecycle.TierCold)}
}

func (c *Handler) menus(form url.Values) []menu {
	var profiles []string
	for _, p := range c.profiles() {
		profiles = append(profiles, p.Spec().Name)
	}
	var causes []string
	for _, cause := range lifecycle.Causes() {
		causes = append(causes, string(cause))
	}
	of := func(name, label string, choices ...string) menu {
		chosen := form.Get(name)
		if chosen != "" && !slices.Contains(choices, chosen) { // such as a profile that has left the config
			choices = append(choices, chosen)
		}
		return menu{name, label, chosen, choices}
	}
	return []menu{
		of("profile", "Profile", profiles...), of("result", "Result", "succeeded", "failed", "canceled", "lapsed"),
		of("cause", "Cause", causes...), of("tier", "Tier", tiers()...), of("since", "In the last", "hour", "day", "week"),
	}
}

func newJobRow(j history.Job, now time.Time) jobRow {
	row := jobRow{Job: j, Title: cmp.Or(strings.TrimSpace(inert.Line(j.Name)), j.Ref()), Outcome: string(j.State), Waited: waited(j, now), Ran: unknown}
	switch j.State {
	case history.JobWaiting, history.JobLapsed:
		row.Ran = none
	case history.JobRunning:
		if !j.Started.IsZero() {
			row.Ran = duration(now.Sub(j.Started).Truncate(time.Second))
		}
	case history.JobEnded:
		row.Outcome = cmp.Or(j.Result, "unknown")
		if !j.Started.IsZero() && !j.Ended.IsZero() {
			row.Ran = duration(j.Ended.Sub(j.Started))
		}
	}
	return row
}
