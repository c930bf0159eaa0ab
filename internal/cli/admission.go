package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/internal/cli/program"
)

type admissionCommand struct {
	Forget forgetCommand `cmd:"" help:"Release the leases of a process that will not return."`
}

type forgetCommand struct {
	configFlag
	LockDir string `key:"admission.lock_dir" placeholder:"DIR" help:"The folder that holds the ledger, in place of --config."`
	Owner   string `arg:"" help:"The owner's id, as pitcrew status names it."`
}

func (forgetCommand) Help() string {
	return `Remove the owner's workers first: any that still run are no longer counted against the budget. An owner that is running is refused.

Examples:

	pitcrew admission forget OWNER --config /etc/pitcrew.yml
	pitcrew admission forget OWNER --lock-dir /run/pitcrew`
}

func (c forgetCommand) Run(in *invocation) error {
	doc, err := in.readConfig(c.configFlag, "")
	switch {
	case err != nil:
		return err
	case doc != nil && doc.Admission.LockDir == "" && doc.HasFault("admission"):
		return program.Misuse(doc.Err())
	case doc == nil || doc.Admission.LockDir == "":
		return program.Misuse(errors.New("no ledger is named: give --lock-dir, or a --config that sets admission.lock_dir"))
	}
	dir := string(doc.Admission.LockDir)
	// Forget would make the folder, and so hide a mistyped path.
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("find the ledger: %w: name the managers' admission.lock_dir", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	if err := admission.Forget(ctx, dir, c.Owner); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.Stdout, "Owner %s is forgotten, and its leases are released.\n", c.Owner)
	return err
}
