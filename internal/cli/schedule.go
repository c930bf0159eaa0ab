package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/text/spelling"
)

type scheduleCommand struct {
	configFlag
	Profile string `arg:"" optional:"" help:"The profile. Default: all."`
}

func (scheduleCommand) Help() string {
	return `Shows seven days from today in each profile's time zone. Each mark is half an hour. Below that are the hours that warm workers spend waiting, and the price of the hot ones at hourly_cost. It needs no running manager.

Examples:

	pitcrew schedule
	pitcrew schedule linux-small --config /etc/pitcrew.yml`
}

func (c scheduleCommand) Run(in *invocation) error {
	checked, notes, err := in.checkConfig(c.configFlag)
	if err != nil {
		return err
	}
	var names, drawings []string
	for _, p := range checked.Doc.Profiles {
		names = append(names, p.Name)
		if c.Profile == "" || c.Profile == p.Name {
			week := weekChart{p.Value.Profile(p.Name), checked.PoolCount(p.Name), float64(p.Value.HourlyCost)}
			drawings = append(drawings, week.draw(time.Now().In(p.Value.Timezone.Location())))
		}
	}
	if c.Profile != "" && len(drawings) == 0 {
		return program.Misusef("the config has no profile %.60q: %s", c.Profile, spelling.Hint(c.Profile, names))
	}
	_, err = fmt.Fprint(in.Stdout, strings.Join(drawings, "\n"))
	writeLines(in.Stdout, "note: ", notes)
	return err
}
