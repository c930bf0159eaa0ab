// Package demo is the simulated repository of pitcrew-schedules demo.
package demo

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
)

// Repository is the name of the one repository.
const Repository = "acme/app"

const (
	day = 24 * time.Hour
	// age is how long ago the workflows were added.
	age = 3 * day
)

const workflowText = `# owner: %s
# expires: %s
# risk-tier: low
on:
  schedule:
    - cron: '17 %d * * *'
  workflow_dispatch:
permissions: {contents: read}
jobs:
  run:
    runs-on: linux-small
    steps:
      - run: make
`

// New returns a GitHub whose repository has three daily schedules: one is well, one fails, and one has expired.
func New(now time.Time) (*resttest.Server, *resttest.Repo) {
	github := resttest.New(resttest.Options{})
	repo := github.AddRepo(Repository, resttest.RepoOptions{})
	now = now.UTC()
	added := now.Add(-age)
	for _, s := range []struct {
		file, owner, conclusion string
		hour                    int
		expires                 time.Time
	}{
		{"backup.yml", "acme/ops", "success", 2, now.AddDate(1, 0, 0)},
		{"links.yml", "acme/docs", "failure", 5, now.AddDate(0, 6, 0)},
		{"trial.yml", "acme/data", "success", 9, now.Add(-day)},
	} {
		text := fmt.Sprintf(workflowText, s.owner, s.expires.Format(time.DateOnly), s.hour)
		repo.Push(resttest.Commit{Files: map[string]string{resttest.Dir + s.file: text}, At: added})
		first := added.Truncate(day).Add(time.Duration(s.hour)*time.Hour + 17*time.Minute)
		for slot := first; slot.Before(now); slot = slot.Add(day) {
			if slot.After(added) {
				repo.AddRun(resttest.Run{Workflow: s.file, Conclusion: s.conclusion, Created: slot})
			}
		}
	}
	return github, repo
}
