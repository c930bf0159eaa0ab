package peers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const (
	// maxJobs is the most jobs on a page.
	maxJobs = 1000
	// maxParameter is the most bytes in a parameter's value.
	maxParameter = 256
)

// A jobList is a page of jobs, the latest first.
type jobList struct {
	Jobs []history.Job `json:"jobs"`
	// Next is the page parameter for the jobs before these. It is empty if there are none.
	Next string `json:"next,omitempty"`
}

func (a API) jobs(r *http.Request) (jobList, error) {
	if a.History == nil {
		return jobList{}, errNoHistory
	}
	filter, err := parseFilter(r.URL.RawQuery)
	if err != nil {
		return jobList{}, requestError{http.StatusBadRequest, err.Error()}
	}
	page, err := a.History.Jobs(r.Context(), filter)
	if errors.Is(err, history.ErrBadPage) {
		return jobList{}, requestError{http.StatusBadRequest, "page must be the value of next from an earlier answer"}
	}
	return jobList{Jobs: append([]history.Job{}, page.Jobs...), Next: page.Next}, err
}

// job answers with success if there is no such job, so that a 404 can only mean that there is no API.
func (a API) job(r *http.Request) (jobAnswer, error) {
	q, err := history.ParseQuery(r.URL.Query().Get("id"))
	if err != nil {
		return jobAnswer{}, requestError{http.StatusBadRequest, err.Error()}
	}
	return findHere(r.Context(), a.Name(), q, a.FindJob)
}

// FindJob is the [FindFunc] of the API's history.
func (a API) FindJob(ctx context.Context, q history.Query) (jobreport.Report, error) {
	if a.History == nil {
		return jobreport.Report{}, errNoHistory
	}
	return jobreport.Find(ctx, a.History.Reader, q)
}

// parseFilter refuses a parameter that it cannot use, because ignoring one would give jobs that were not asked for.
func parseFilter(rawQuery string) (f history.Filter, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return f, errors.New("the query cannot be read: in a value, write % as %25 and ; as %3B")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if len(query[name]) > 1 {
			return f, fmt.Errorf("%.40q is given more than once, and takes one value", name)
		}
		value := strings.TrimSpace(query.Get(name))
		if len(value) > maxParameter {
			return f, fmt.Errorf("%.40q is longer than %d bytes", name, maxParameter)
		}
		if value == "" {
			continue
		}
		if err := setParameter(&f, name, value); err != nil {
			return f, err
		}
	}
	return f.Clean()
}

func setParameter(f *history.Filter, name, value string) (err error) {
	switch name {
	case "profile":
		f.Profile = value
	case "repository":
		f.Repository = value
	case "name":
		f.Name = value
	case "workflow":
		f.Workflow = value
	case "branch":
		f.Branch = value
	case "cause":
		f.Cause = lifecycle.Cause(value)
	case "result":
		f.Result = value
	case "tier":
		f.Tier = lifecycle.Tier(value)
	case "since":
		f.Since, err = parseTime(name, value)
	case "until":
		f.Until, err = parseTime(name, value)
	case "page":
		f.Page = value
	case "limit":
		f.Limit, err = strconv.Atoi(value)
		if err != nil || f.Limit < 1 || f.Limit > maxJobs {
			return fmt.Errorf("limit must be from 1 to %d", maxJobs)
		}
	default:
		return fmt.Errorf("%.40q is not a parameter: use profile, repository, workflow, branch, name, result, cause, tier, since, until, limit or page", name)
	}
	return err
}

func parseTime(name, value string) (time.Time, error) {
	// The + of a zone arrives as a space, unless it was escaped.
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(value, " ", "+"))
	if err != nil {
		return t, fmt.Errorf("%s must be a time such as 2026-03-01T09:00:00Z", name)
	}
	return t, nil
}
