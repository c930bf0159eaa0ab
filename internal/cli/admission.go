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
	Forget forgetCommand `cmd:"" help:"Free the part of a shared budget that a stopped process still holds."`
}

type forgetCommand struct {
	configFlag
	LockDir string `key:"admission.lock_dir" placeholder:"DIR" help:"The shared budget's folder, in place of --config."`
	Owner   string `arg:"" help:"The process's owner id, from 'pitcrew status'."`
}

func (forgetCommand) Help() string {
	return `Remove the owner's workers first: any that still run will no longer count against the budget. An owner that is running is refused. No manager is needed.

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
		return program.Misuse(errors.New("the shared budget's folder is not known: give --lock-dir, or a --config that sets admission.lock_dir"))
	}
	dir := string(doc.Admission.LockDir)
	// Forget would make the folder, and so hide a mistyped path.
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("find the shared budget: %w: give the folder that the managers use as admission.lock_dir", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	if err := admission.Forget(ctx, dir, c.Owner); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.Stdout, "Removed owner %s. Its workers no longer count against the budget.\n", c.Owner)
	return err
}
