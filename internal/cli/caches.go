package cli

import (
	"errors"
	"io"

	"github.com/pitcrew/pitcrew/internal/cli/caches"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

type cachesCommand struct {
	List  cachesListCommand  `cmd:"" default:"withargs" help:"List the folders that are kept between workers. 'pitcrew caches' does the same."`
	Clear cachesClearCommand `cmd:"" help:"Remove the kept folders that no worker is using."`
}

// cacheFlags select kept folders.
type cacheFlags struct {
	managerFlags
	Profile string `placeholder:"NAME" help:"Only this profile's caches."`
	Name    string `placeholder:"NAME" help:"Only the cache with this name."`
}

func (f cacheFlags) filter() caches.Filter { return caches.Filter{Profile: f.Profile, Name: f.Name} }

func (f cacheFlags) installation(in *invocation) (_ caches.Installation, stateDir string, err error) {
	stateDir, doc, err := f.find(in)
	if err != nil {
		return caches.Installation{}, "", err
	}
	var file config.File
	if doc != nil {
		file = doc.File
	}
	found, err := caches.Find(in.environment(), stateDir, file)
	return found, stateDir, err
}

type cachesListCommand struct {
	cacheFlags
	JSON bool `help:"Print JSON."`
}

func (cachesListCommand) Help() string {
	return `These are the folders of a profile's caches key and of docker.sidecar.cache. For what actions/cache downloads, see pitcrew mirror.

It asks the Docker engine, so it needs no running manager. Measuring can take a while, and a ? means that the engine gave no size.

Examples:

	pitcrew caches
	pitcrew caches --profile linux --json`
}

func (c cachesListCommand) Run(in *invocation) error {
	installation, stateDir, err := c.installation(in)
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	found, listErr := installation.List(ctx, c.filter())
	switch {
	case len(found) == 0 && listErr != nil:
	case c.JSON:
		err = writeJSON(in.Stdout, found)
	case len(found) == 0:
		_, err = io.WriteString(in.Stderr, noCachesText(stateDir, c.filter()))
	default:
		_, err = io.WriteString(in.Stdout, cachesTable(found))
	}
	return errors.Join(listErr, err)
}

type cachesClearCommand struct{ cacheFlags }

func (cachesClearCommand) Help() string {
	return `It is safe while a manager runs. Copies that workers are using stay, and the exit status is still 0. Hot and stopped workers use copies too. To remove those, run pitcrew drain --wait first, and pitcrew resume afterwards.

Examples:

	pitcrew caches clear
	pitcrew caches clear --profile linux --name npm`
}

func (c cachesClearCommand) Run(in *invocation) error {
	installation, stateDir, err := c.installation(in)
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	removed, inUse, clearErr := installation.Clear(ctx, c.filter())
	switch {
	case len(removed)+len(inUse) > 0:
		_, err = io.WriteString(in.Stdout, clearedText(removed, inUse))
	case clearErr == nil:
		_, err = io.WriteString(in.Stderr, noCachesText(stateDir, c.filter()))
	}
	return errors.Join(clearErr, err)
}
