package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/schedules/demo"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

type demoCommand struct{}

// A demoStep is one command of the demo.
type demoStep struct {
	caption string
	args    []string
	// merges says that the command opens the repository's first pull request, which is then merged.
	merges bool
}

func demoSteps(now time.Time) []demoStep {
	create := []string{
		"create", "report", "--repo", demo.Repository, "--cron", "0 7 * * 1-5", "--profile", "linux-small", "--run", "./report.sh",
		"--owner", "acme/data", "--expires", now.UTC().AddDate(0, 3, 0).Format(time.DateOnly), "--risk-tier", "low",
	}
	list := []string{"list", demo.Repository}
	return []demoStep{
		{caption: "What runs on a schedule, and who owns it?", args: list},
		{caption: "Add a schedule. It arrives as a pull request, which the demo then merges.", args: create, merges: true},
		{caption: "A sweep disables what has expired, and opens an issue for what fails.", args: []string{"sweep", demo.Repository, "--apply"}},
		{caption: "The report is there, and the trial is paused.", args: list},
	}
}

// Run gives the real commands a simulated GitHub, and none of the user's environment.
func (demoCommand) Run(ctx context.Context, in *invocation) error {
	if in.JSON {
		return program.Misusef("the demo prints only text: leave out --json")
	}
	now := time.Now()
	github, repo := demo.New(now)
	env := map[string]string{"GITHUB_SERVER_URL": resttest.URL, "GITHUB_TOKEN": resttest.Token}
	process := Process{Stdout: in.Stdout, Stderr: in.Stdout, HTTPClient: github.Client(), Getenv: func(name string) string { return env[name] }}

	fmt.Fprintln(in.out, "These are the real commands, with a GitHub that is simulated in memory. Nothing leaves this machine.")
	for _, step := range demoSteps(now) {
		fmt.Fprintf(in.out, "\n# %s\n$ pitcrew-schedules %s\n", step.caption, asTyped(step.args))
		status := Main(ctx, step.args, process)
		if status != 0 {
			return fmt.Errorf("the demo's %s ended with status %d", step.args[0], status)
		}
		if !step.merges {
			continue
		}
		if err := repo.Merge(1); err != nil {
			return fmt.Errorf("merge the demo's pull request: %w", err)
		}
	}
	_, err := fmt.Fprintln(in.out, "\nTo see your own: GH_TOKEN=$(gh auth token) pitcrew-schedules list OWNER")
	return err
}

// asTyped puts quotes around the arguments that have spaces.
func asTyped(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if strings.Contains(arg, " ") {
			words[i] = "'" + arg + "'"
		}
	}
	return strings.Join(words, " ")
}
