package schedules_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/schedules/resttest"
	"github.com/pitcrew/pitcrew/profile"
)

// Pause every schedule of an organization that has expired.
func Example() {
	// A simulator stands in for GitHub. For the real one, give only a Token.
	gh := resttest.New(resttest.Options{})
	gh.AddRepo("acme/app", resttest.RepoOptions{}).Push(resttest.Commit{Files: map[string]string{
		".github/workflows/report.yml": `# owner: sam
# expires: 2020-03-31
on:
  schedule:
    - cron: "51 8 * * THU"
jobs:
  report:
    runs-on: linux-small
    steps:
      - run: make report
`}})
	client, err := schedules.New(schedules.Options{URL: resttest.URL, Token: profile.NewSecret(resttest.Token), HTTPClient: gh.Client()})
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	expired, err := client.List(ctx, schedules.ListRequest{Target: "acme", Expired: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range expired.Schedules {
		paused, err := client.Pause(ctx, schedules.PauseRequest{Repository: s.Repository, Workflow: s.Workflow})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s's %s ran %s, and is now %s\n", s.Owner, s.Workflow, s.Crons[0].Words, paused.State)
	}
	// Output: sam's report.yml ran at 08:51 on Thursday, and is now disabled_manually
}
