package cli

import (
	"fmt"
	"io"

	"github.com/pitcrew/pitcrew/internal/mirror"
	"github.com/pitcrew/pitcrew/internal/text/inert"
)

type mirrorCommand struct {
	Show  mirrorShowCommand  `cmd:"" default:"withargs" help:"Show the mirror's size, hit rate and bytes saved. 'pitcrew mirror' does the same."`
	Clear mirrorClearCommand `cmd:"" help:"Empty the mirror, and reset its counts."`
}

type mirrorShowCommand struct {
	managerFlags
	JSON bool `help:"Print JSON."`
}

func (mirrorShowCommand) Help() string {
	return `The mirror is this host's copy of the caches and actions that jobs download. SAVED is what did not have to come from GitHub. A cache that GitHub does not have counts as neither a hit nor a miss. The counts start when the mirror was last cleared. It needs no running manager.

Examples:

	pitcrew mirror
	pitcrew mirror --config /etc/pitcrew.yml --json`
}

func (c mirrorShowCommand) Run(in *invocation) error {
	stateDir, file, err := c.find(in)
	if err != nil {
		return err
	}
	dir := mirror.Dir(stateDir)
	held, err := mirror.Inspect(dir)
	if err != nil {
		return fmt.Errorf("read the mirror: %w", err)
	}
	report := newMirrorReport(dir, held, file)
	if c.JSON {
		return writeJSON(in.Stdout, report)
	}
	_, err = io.WriteString(in.Stdout, report.text())
	return err
}

type mirrorClearCommand struct{ managerFlags }

func (mirrorClearCommand) Help() string {
	return `Nothing on GitHub is deleted: jobs download what they need again. It is safe while a manager runs.

Examples:

	pitcrew mirror clear
	pitcrew mirror clear --config /etc/pitcrew.yml`
}

func (c mirrorClearCommand) Run(in *invocation) error {
	stateDir, err := c.dir(in)
	if err != nil {
		return err
	}
	dir := mirror.Dir(stateDir)
	freed, err := mirror.Clear(dir)
	if err != nil {
		return fmt.Errorf("clear the mirror: %w", err)
	}
	if freed == 0 {
		_, err = fmt.Fprintf(in.Stdout, "The mirror in %s was already empty.\n", inert.Flat(dir))
		return err
	}
	_, err = fmt.Fprintf(in.Stdout, "Cleared the mirror in %s, which freed %s.\n", inert.Flat(dir), formatBytes(freed))
	return err
}
