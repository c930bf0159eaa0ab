package tart

import (
	"context"
	_ "embed"
	"io"
)

// The scripts that run in a guest. Each follows the prelude.
var (
	//go:embed guest/prelude.sh
	prelude string
	//go:embed guest/reset.sh
	resetScript string
	//go:embed guest/hook.sh
	hookScript string
	//go:embed guest/launch.sh
	launchScript string
	//go:embed guest/follow.sh
	followScript string
	//go:embed guest/clock.sh
	clockScript string
)

// inGuest runs a script in a worker, and returns what it printed. Its arguments
// show in process lists and logs, so anything private goes in stdin, which may be nil.
func (p program) inGuest(ctx context.Context, r record, stdin io.Reader, script string, args ...string) ([]byte, error) {
	command := []string{"exec"}
	if stdin != nil {
		command = append(command, "-i")
	}
	command = append(command, r.VM, "/bin/sh", "-c", prelude+script, "pitcrew", r.Settings.RunnerDir)
	return p.runWithInput(ctx, stdin, append(command, args...)...)
}
