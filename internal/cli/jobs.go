package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

const maxJobs = 100_000

type jobsCommand struct {
	managerFlags
	Profile    string          `placeholder:"NAME" help:"Only this profile's jobs."`
	Repository string          `aliases:"repo" placeholder:"OWNER/NAME" help:"Only this repository's jobs."`
	Workflow   string          `placeholder:"NAME" help:"Only the jobs of this workflow's file, such as 'ci.yml'."`
	Branch     string          `placeholder:"NAME" help:"Only the jobs of this branch or tag, and of pull requests from it."`
	Result     string          `placeholder:"RESULT" choices:"succeeded,failed,canceled,lapsed" help:"Only jobs with this result: 'succeeded', 'failed', 'canceled' or 'lapsed'."`
	Cause      lifecycle.Cause `placeholder:"CAUSE" help:"Only jobs whose worker ended for this cause, such as out_of_memory or job_timeout."`
	Tier       string          `enum:"hot,stopped,cold," default:"" placeholder:"TIER" help:"Only jobs whose worker was 'hot', 'stopped' or 'cold'."`
	Name       string          `placeholder:"TEXT" help:"Only jobs whose name contains this text."`
	Since      string          `placeholder:"TIME" help:"Only jobs since this time, such as 2h, 7d, 2026-03 or 2026-03-15."`
	Until      string          `placeholder:"TIME" help:"Only jobs before this time."`
	Limit      int             `short:"n" default:"50" placeholder:"N" help:"The most jobs to list, up to 100,000. Default: 50."`
	JSON       bool            `help:"Print JSON."`
}

func (jobsCommand) Help() string {
	return `The latest come first, and times are local. A ? means unknown. A + means "at least": the job may have waited on GitHub before the pool had room. A lapsed job has gone back to GitHub's queue.

--workflow takes the file, not the name that GitHub displays. A path that starts with OWNER/NAME means only that repository's. --since and --until also take "2026-03-15 14:30" and RFC 3339.

It reads this host's history, so it needs no running manager.

Examples:

	pitcrew jobs
	pitcrew jobs --result failed --since 7d
	pitcrew jobs --workflow release.yml --branch main
	pitcrew jobs --cause out_of_memory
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
	list, err := openJobList(context.Background(), reader, filter)
	if err != nil {
		return err
	}
	if list.empty() && filter.Profile != "" {
		if err := c.checkProfile(in, reader, filter.Profile); err != nil {
			return err
		}
	}
	if c.JSON {
		err = writeJSONList(in.Stdout, list.jobs(context.Background()))
	} else {
		err = writeJobTable(in.Stdout, list.jobs(context.Background()))
	}
	switch {
	case err != nil:
	case list.hasMore():
		fmt.Fprintln(in.Stderr, "There are earlier jobs: raise --limit, or give --until.")
	case !list.empty():
	case filter == history.Filter{Limit: c.Limit}:
		fmt.Fprintln(in.Stderr, "History has no jobs yet. Run a workflow whose runs-on names a profile: `pitcrew validate` prints each profile's runs-on line.")
	case filter.Workflow != "" && path.Ext(filter.Workflow) == "":
		fmt.Fprintln(in.Stderr, "No job matches. --workflow takes the name of the workflow's file, such as ci.yml, and not the name that GitHub displays.")
	default:
		fmt.Fprintln(in.Stderr, "No job matches. Leave out a filter, or run `pitcrew jobs` to see what there is.")
	}
	return err
}

func (c jobsCommand) filter(now time.Time) (history.Filter, error) {
	since, until, err := parsePeriodFlags(c.Since, c.Until, now)
	if c.Limit < 1 || c.Limit > maxJobs {
		err = errors.Join(err, fmt.Errorf("--limit is %d, and must be from 1 to %d", c.Limit, maxJobs))
	}
	filter, impossible := history.Filter{
		Profile: c.Profile, Repository: c.Repository, Workflow: c.Workflow, Branch: c.Branch, Name: c.Name,
		Result: c.Result, Cause: c.Cause, Tier: lifecycle.Tier(c.Tier), Since: since, Until: until, Limit: c.Limit,
	}.Clean()
	if impossible != nil {
		// Its message starts with the field's name, which is also the flag's.
		err = errors.Join(err, fmt.Errorf("--%w", impossible))
	}
	return filter, err
}

// checkProfile refuses a profile that neither the config nor history has. Without a config that lists them all, any may exist.
func (c jobsCommand) checkProfile(in *invocation, reader *history.Reader, name string) error {
	_, doc, err := c.find(in)
	if err != nil || doc == nil || doc.ProfilesFrom != nil || doc.Err() != nil {
		return err
	}
	var names []string
	for _, p := range doc.Profiles {
		names = append(names, p.Name)
	}
	if len(names) == 0 || slices.Contains(names, name) {
		return nil
	}
	page, err := reader.Jobs(context.Background(), history.Filter{Profile: name, Limit: 1})
	if err != nil || len(page.Jobs) > 0 {
		return err
	}
	return program.Misusef("--profile %.60q cannot match any job: it is not in history, and the config has only %.500s", name, strings.Join(names, ", "))
}

// writeJobTable prints nothing if there is no job. It aligns the columns a page at a time, so that it holds no more.
func writeJobTable(w io.Writer, jobs iter.Seq2[history.Job, error]) error {
	out := bufio.NewWriter(w)
	table := newTable(out)
	flush := func() error { return cmp.Or(table.Flush(), out.Flush()) }
	rows := 0
	for j, err := range jobs {
		if err != nil {
			return err
		}
		if rows == 0 {
			fmt.Fprintln(table, "ID\tSEEN\tPROFILE\tREPOSITORY\tRESULT\tTIER\tWAITED\tRAN\tJOB")
		}
		fmt.Fprintln(table, jobRow(j))
		rows++
		if rows%jobsPerPage != 0 {
			continue
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return flush()
}

func jobRow(j history.Job) string {
	return strings.Join([]string{
		textOrUnknown(j.Ref()), formatTime(j.Seen), textOrUnknown(j.Profile), textOrUnknown(j.Repository), jobOutcome(j), textOrUnknown(j.Tier),
		formatWait(j.Wait), formatDuration(elapsed(j.Started, j.Ended)), textOrUnknown(j.Name),
	}, "\t")
}
