package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/schedules/mcp"
	"github.com/pitcrew/pitcrew/internal/schedules/target"
)

type mcpCommand struct {
	Allow    []string `placeholder:"REPO" help:"A repository that the agent may use, or OWNER/*. May be repeated. Default: all."`
	ReadOnly bool     `help:"Offer only the tools that change nothing."`
	serverFlags
}

func (c mcpCommand) Run(ctx context.Context, in *invocation) error {
	if in.given("allow") && len(c.Allow) == 0 {
		return program.Misusef("--allow is empty: name a repository, or leave the flag out to allow them all")
	}
	var allowed []target.Target
	for i, text := range c.Allow {
		t, err := target.Parse(text)
		if err != nil {
			return program.Misusef("value %d of --allow is not a repository: %w", i+1, err)
		}
		if t.Narrow() {
			return program.Misusef("value %d of --allow is one workflow or run, and only a whole repository can be allowed: write %s", i+1, t)
		}
		allowed = append(allowed, t)
	}
	server, err := c.server(in.Process, allowed...)
	if err != nil {
		return err
	}
	client, err := c.client(in, allowed...)
	offline := errors.Is(err, errNoToken)
	if offline {
		fmt.Fprintf(in.errOut, "Only lint is offered, because %v.\n", err)
	} else if err != nil {
		return err
	}
	return mcp.Serve(ctx, in.Stdin, in.Stdout, mcp.Options{
		Client: client, Server: server, Allowed: allowed, ReadOnly: c.ReadOnly, Offline: offline, Version: thisBuild().Version,
	})
}
