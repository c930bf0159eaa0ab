package cli

import (
	"io"

	"github.com/pitcrew/pitcrew/internal/cli/program"
)

type explainCommand struct {
	managerFlags
	Profile string `arg:"" optional:"" help:"The profile. Default: all."`
	JSON    bool   `help:"Print JSON."`
}

func (explainCommand) Help() string {
	return `For each pool, shows what its next job needs, who holds that, what will free it, and what the profile is guaranteed. In JSON, reason and guarantee are stable codes. The sentences may change.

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
	_, err = io.WriteString(in.Stdout, e.text(in.useColour(in.Stdout)))
	return err
}
