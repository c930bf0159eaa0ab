package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/lifecycle"
)

type explainCommand struct {
	managerFlags
	Profile string `arg:"" optional:"" help:"The profile to explain. Default: all."`
	JSON    bool   `help:"Print JSON, with stable reason codes."`
}

func (explainCommand) Help() string {
	return `For each pool: what its next job needs, who holds that, what will free it, and what the profile can count on.

Examples:

	pitcrew explain
	pitcrew explain linux-small --json`
}

func (c explainCommand) Run(in *invocation) error {
	status, err := c.status(in)
	if err != nil {
		return err
	}
	e := explain(status, c.Profile)
	if c.Profile != "" && len(e.Pools) == 0 {
		return program.Misuse(noSuchProfile(c.Profile, status.Pools))
	}
	if c.JSON {
		return writeJSON(in.Stdout, e)
	}
	_, err = io.WriteString(in.Stdout, e.text(in.colours(in.Stdout)))
	return err
}

func noSuchProfile(name string, pools []lifecycle.PoolStatus) error {
	if len(pools) == 0 {
		return fmt.Errorf("the manager has no profile %.60q, nor any other", name)
	}
	typed := strings.ToLower(fmt.Sprintf("%.60s", name))
	distance := func(p lifecycle.PoolStatus) int {
		if strings.Contains(strings.ToLower(p.Profile), typed) {
			return 0
		}
		return levenshtein.ComputeDistance(typed, strings.ToLower(p.Profile))
	}
	nearest := slices.MinFunc(pools, func(a, b lifecycle.PoolStatus) int { return distance(a) - distance(b) })
	return fmt.Errorf("the manager has no profile %.60q: the nearest is %s, and `pitcrew status` lists them all", name, nearest.Profile)
}
