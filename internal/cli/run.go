package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/pitcrew/pitcrew/cmd/daemon"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

type runCommand struct{ serveFlags }

// serveFlags are taken by the commands that make a manager.
type serveFlags struct {
	configFlag
	Flags profileFlags `embed:"" group:"Flags in place of a config:"`
}

var errNoConfig = program.Misuse(errors.New("there is nothing to serve: give --url or --config, or write ./" + assemble.DefaultFile))

// reader returns the function that reads the command's config, from its file or its flags.
func (f serveFlags) reader(in *invocation) assemble.ReadFunc {
	return func() (*config.Document, error) {
		doc, err := in.readConfig(f.configFlag, cmp.Or(f.Flags.Name, defaultProfile))
		if err == nil && doc == nil {
			return nil, errNoConfig
		}
		return doc, err
	}
}

func (runCommand) Help() string {
	return `It first prints the runs-on line for each profile. Each job gets a fresh worker. If GitHub or the engine is down, it keeps trying.

Without a config file, the flags describe one profile. If you give one, ./pitcrew.yml is not read. The exceptions are --shutdown and --token-file, which also work with a config file.

SIGTERM or Ctrl-C lets jobs finish and then stops. A second one stops without waiting, and leaves the workers running for the next start. SIGHUP reloads the config.

Examples:

	GITHUB_TOKEN=... pitcrew run --url https://github.com/acme/app
	pitcrew run --url github.com/acme --max 8 --hot 1 --cpus 2 --memory 4GiB
	pitcrew run --config /etc/pitcrew.yml --log-format json`
}

func (c runCommand) Run(in *invocation) error {
	d := daemon.Daemon{HandleSignals: true, Logger: in.logger, Getenv: in.Getenv, HTTPClient: in.HTTPClient}
	if !in.jsonLogs {
		d.Output = in.Stdout
	}
	return d.Run(assemble.WithReadFunc(context.Background(), c.reader(in)))
}
