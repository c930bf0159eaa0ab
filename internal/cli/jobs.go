package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const maxJobs = 100_000

type jobsCommand struct {
	managerFlags
	Profile    string `placeholder:"NAME" help:"Only this profile's jobs."`
	Repository string `aliases:"repo" placeholder:"OWNER/NAME" help:"Only this repository's jobs."`
	Result     string `placeholder:"RESULT" choices:"succeeded,failed,canceled,lapsed" help:"Only jobs that succeeded, failed, were canceled or have lapsed."`
	Tier       string `enum:"hot,stopped,cold," default:"" placeholder:"TIER" help:"Only jobs whose worker was hot, stopped or cold."`
	Name       string `placeholder:"TEXT" help:"Only jobs whose name contains this, in any case."`
	Since      string `placeholder:"TIME" help:"Only jobs since a time: an age such as 2h or 7d, or a date such as 2026-03-01."`
	Until      string `placeholder:"TIME" help:"Only jobs before a time."`
	Limit      int    `short:"n" default:"50" placeholder:"N" help:"The most jobs to list. Default: 50."`
	JSON       bool   `help:"Print the jobs as a JSON array."`
}

func (jobsCommand) Help() string {
	return `The latest come first. A ? means unknown. A + marks a lower bound: the job may have waited on GitHub before the pool had room.
It reads history, so it works without a running manager.

Examples:

	pitcrew jobs
	pitcrew jobs --result failed --since 7d
	pitcrew jobs --profile android --limit 1000 --json`
}

func (c jobsCommand) Run(in *invocation) error {
	filter, err := c.filter(time.Now())
	if err != nil {
		return program.Misuse(err)
	}
	reader, err := c.history(in)
	if err != nil {
		return err
	}
	defer reader.Close()
	jobs, more, err := latestJobs(context.Background(), reader, filter)
	if err != nil {
		return err
	}
	if c.JSON {
		err = writeJSON(in.Stdout, jobs)
	} else if len(jobs) > 0 {
		_, err = io.WriteString(in.Stdout, jobTable(jobs))
	}
	switch {
	case more:
		fmt.Fprintln(in.Stderr, "There are earlier jobs: raise --limit, or give --until.")
	case len(jobs) > 0:
	case filter == history.Filter{Limit: c.Limit}:
		fmt.Fprintln(in.Stderr, "No job is in history. Run a workflow whose runs-on names a profile: `pitcrew validate` prints the lines.")
	default:
		fmt.Fprintln(in.Stderr, "No job matches. Leave out a filter, or run `pitcrew jobs` to see what there is.")
	}
	return err
}

func (c jobsCommand) filter(now time.Time) (history.Filter, error) {
	since, badSince := parseTimeFlag("--since", c.Since, now)
	until, badUntil := parseTimeFlag("--until", c.Until, now)
	err := errors.Join(badSince, badUntil)
	if err == nil && !until.IsZero() && !since.Before(until) {
		err = errors.New("--since is not before --until: give the earlier time, or the larger age, to --since")
	}
	if c.Limit < 1 || c.Limit > maxJobs {
		err = errors.Join(err, fmt.Errorf("--limit is %d, and must be from 1 to %d", c.Limit, maxJobs))
	}
	return history.Filter{
		Profile: c.Profile, Repository: c.Repository, Tier: lifecycle.Tier(c.Tier), Name: c.Name, Since: since, Until: until, Limit: c.Limit,
		Result: strings.Replace(strings.ToLower(c.Result), "cancelled", "canceled", 1), // workflows spell it with two l's, and history with one
	}, err
}

// latestJobs returns up to the filter's Limit, and reports whether there are more.
func latestJobs(ctx context.Context, reader *history.Reader, f history.Filter) (jobs []history.Job, more bool, err error) {
	jobs = []history.Job{} // so that JSON has [], not null
	for {
		page, err := reader.Jobs(ctx, f)
		if err != nil {
			return nil, false, err
		}
		jobs = append(jobs, page.Jobs...)
		f.Page = page.Next
		f.Limit -= len(page.Jobs)
		if f.Page == "" || f.Limit <= 0 {
			return jobs, f.Page != "", nil
		}
	}
}

func jobTable(jobs []history.Job) string {
	var out strings.Builder
	table := newTable(&out)
	fmt.Fprintln(table, "ID\tSEEN\tPROFILE\tREPOSITORY\tRESULT\tTIER\tWAITED\tRAN\tJOB")
	for _, j := range jobs {
		fmt.Fprintln(table, strings.Join([]string{
			textOrUnknown(j.Ref()), formatTime(j.Seen), textOrUnknown(j.Profile), textOrUnknown(j.Repository), jobOutcome(j), textOrUnknown(j.Tier),
			formatWait(j.Wait), formatDuration(elapsed(j.Started, j.Ended)), textOrUnknown(j.Name),
		}, "\t"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}
