package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/lifecycle/usagetext"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

type usageCommand struct {
	managerFlags
	By    string `default:"repository" placeholder:"WHAT" choices:"repository,workflow,profile" help:"Group by 'repository' (the default), 'workflow' or 'profile'."`
	Since string `placeholder:"TIME" help:"Only jobs since this time, such as 2h, 7d, 2026-03 or 2026-03-15."`
	Until string `placeholder:"TIME" help:"Only jobs before this time."`
	JSON  bool   `xor:"format" help:"Print JSON."`
	CSV   bool   `xor:"format" help:"Print CSV."`
}

func (usageCommand) Help() string {
	return `Worker-hours are the time that jobs ran, and CPU-hours are the CPU time that they used. A ? means unknown, and a + means "at least". Unknown is null in JSON and empty in CSV.

It reads history, so it needs no running manager. Totals are kept after the jobs themselves are deleted. The period is then rounded to whole days or months in UTC.

Examples:

	pitcrew usage --since 30d
	pitcrew usage --by workflow --since 7d
	pitcrew usage --since 2026-03 --until 2026-04 --csv`
}

func (c usageCommand) Run(in *invocation) error {
	query, err := c.query(time.Now())
	if err != nil {
		return program.Misuse(err)
	}
	reader, err := c.history(in)
	if err != nil {
		return err
	}
	defer reader.Close()
	usage, err := reader.Usage(context.Background(), query)
	if err != nil {
		return err
	}
	if !c.JSON && !c.CSV {
		_, err = io.WriteString(in.Stdout, usageText(usage))
		return err
	}
	if usage.Rounded {
		fmt.Fprintln(in.Stderr, usagetext.Period(usage))
	}
	if c.CSV {
		return newUsageReport(usage).writeCSV(in.Stdout)
	}
	return writeJSON(in.Stdout, newUsageReport(usage))
}

func (c usageCommand) query(now time.Time) (history.UsageQuery, error) {
	by, badBy := parseGrouping(c.By)
	since, until, badPeriod := parsePeriodFlags(c.Since, c.Until, now)
	if badPeriod == nil && since.After(now) {
		badPeriod = fmt.Errorf("--since is %s, which is in the future: give an earlier time, or an age such as 30d", formatTime(since))
	}
	return history.UsageQuery{By: by, Since: since, Until: until}, errors.Join(badBy, badPeriod)
}

func parseGrouping(text string) (history.Grouping, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "repository", "repositories", "repo", "repos":
		return history.ByRepository, nil
	case "workflow", "workflows":
		return history.ByWorkflow, nil
	case "profile", "profiles":
		return history.ByProfile, nil
	}
	return "", fmt.Errorf("--by is %.60q, and must be repository, workflow or profile", text)
}
