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

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/reload"
	"github.com/pitcrew/pitcrew/internal/daemon/teardown"
	"github.com/pitcrew/pitcrew/internal/text/inert"
)

type teardownCommand struct {
	serveFlags
	Force bool `help:"Destroy busy workers too, which fails their jobs."`
	Yes   bool `short:"y" help:"Do not ask first."`
}

func (teardownCommand) Help() string {
	return `Stop the manager first, and give the config or the flags that it ran with. It lists what it will remove, and asks. That includes PitCrew's networks, firewall rules, shells and kept files. Without a terminal it needs --yes.

It waits for running jobs, unless you give --force. If it fails or is interrupted, run it again. It leaves the state directory for you to delete.

Examples:

	pitcrew teardown --config /etc/pitcrew.yml
	pitcrew teardown --url https://github.com/acme/app --yes`
}

func (c teardownCommand) Run(in *invocation) error {
	plan, err := teardown.Prepare(context.Background(), reload.Options{Env: in.environment(), Read: c.reader(in), Logger: in.logger})
	if err != nil {
		return err
	}
	defer plan.Close()

	workers := "its workers, once their jobs have finished"
	if c.Force {
		workers = "its workers immediately, which fails their jobs"
	}
	fmt.Fprintf(in.Stdout, "Teardown of the installation in %s removes:\n", inert.Flat(plan.StateDir))
	writeLines(in.Stdout, "  ", slices.Concat([]string{workers, "the workers of open shells, and the kept files of failed jobs"}, plan.ScaleSets, []string{"its networks and firewall rules", "the images that it pulled or built"}))
	writeLines(in.Stdout, "warning: ", plan.Warnings)
	if !c.Yes {
		if err := in.confirm(); err != nil {
			return err
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process
	if err := plan.Run(ctx, c.Force); err != nil {
		return err
	}
	_, err = fmt.Fprintln(in.Stdout, "Done. The state directory may now be deleted.")
	return err
}

// confirm returns nil only if someone at a terminal says yes.
func (p Process) confirm() error {
	if !isTerminal(p.Stdin) {
		return program.Misuse(errors.New("nothing was removed: add --yes, because there is no terminal to ask for confirmation"))
	}
	fmt.Fprint(p.Stderr, "Continue? [y/N] ")
	answer, _ := bufio.NewReader(p.Stdin).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errors.New("nothing was removed")
	}
	return nil
}
