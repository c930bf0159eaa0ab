package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/control"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/internal/lifecycle/statedir"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

type teardownCommand struct {
	fleetFlags
	Force bool `help:"Destroy busy workers too, which fails their jobs."`
	Yes   bool `short:"y" help:"Do not ask for a confirmation."`
}

func (teardownCommand) Help() string {
	return `Stop the manager first, and give the config or the flags that it ran with. Jobs that are running finish, whatever the config's shutdown says, unless --force is given.

Examples:

	pitcrew teardown --config /etc/pitcrew.yml
	pitcrew teardown --url https://github.com/acme/app --yes`
}

func (c teardownCommand) Run(in *invocation) error {
	r := newReloader(in, func() (*config.Document, error) { return c.document(in) })
	fleet, err := r.load(context.Background())
	if err != nil {
		return err
	}
	defer r.close()
	if _, err := statusOf(control.Client{StateDir: fleet.StateDir}); err == nil {
		return fmt.Errorf("a manager is running in %s: stop it first", fleet.StateDir)
	}
	dir, err := statedir.Open(fleet.StateDir, fleet.Instance)
	if err != nil {
		return err
	}
	if err := dir.Close(); err != nil {
		return err
	}

	// An engine that has gone for good must not hold teardown up. GitHub refuses
	// to deregister a busy runner, so a job there would still keep its scale set.
	var silent []string
	for _, f := range slices.Clone(r.places.formers) {
		if _, err := f.workers(context.Background(), dir.State.Owner); err != nil {
			r.places.forget(f.place)
			silent = append(silent, redact.Secrets(fmt.Sprintf("%v, which no profile uses any more, is left as it is: %v", f.place, err)))
		}
	}
	fleet = r.places.complete(r.current)
	fleet.Logger, fleet.Shutdown = in.logger, pitcrew.Drain
	workers := "its workers, once their jobs have finished"
	if c.Force {
		fleet.Shutdown, workers = pitcrew.Terminate, "its workers at once, which fails their jobs"
	}
	fmt.Fprintf(in.Stdout, "Teardown of the installation in %s removes:\n", inert.Flat(fleet.StateDir))
	writeLines(in.Stdout, "  ", slices.Concat([]string{workers}, scaleSets(fleet, dir.State), []string{"its networks and firewall rules", "the images that it pulled or built"}))
	writeLines(in.Stdout, "warning: ", silent)
	if !c.Yes {
		if err := in.confirm(); err != nil {
			return err
		}
	}

	manager, err := pitcrew.New(fleet)
	if err != nil {
		return program.Misuse(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process
	if err := manager.Teardown(ctx); err != nil {
		return err
	}
	if err := savePlaces(fleet.StateDir, nil); err != nil {
		return fmt.Errorf("forget the backends: %w", err)
	}
	_, err = fmt.Fprintln(in.Stdout, "Done. The state directory may now be deleted.")
	return err
}

// scaleSets names the sets of the config, and those that were served before.
func scaleSets(c pitcrew.Config, state statedir.State) (names []string) {
	add := func(name, scope string) {
		names = append(names, fmt.Sprintf("scale set %s at %s", name, shortURL(scope)))
	}
	for _, set := range state.ScaleSets {
		add(set.Name, set.Scope)
	}
	for _, pool := range c.Pools {
		add(plan.ScaleSetName(pool.Profile.Spec().Name, c.Instance), pool.Scope.URL())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// confirm returns nil only if someone at a terminal says yes.
func (p Process) confirm() error {
	if file, ok := p.Stdin.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return program.Misuse(errors.New("nothing is removed: add --yes, as there is no terminal to ask"))
	}
	fmt.Fprint(p.Stderr, "Go on? [y/N] ")
	answer, _ := bufio.NewReader(p.Stdin).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing is removed")
	}
	return nil
}
