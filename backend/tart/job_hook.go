package tart

import (
	"context"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/jobhook"
	"github.com/pitcrew/pitcrew/profile"
)

var _ backend.JobHookRunner = (*Backend)(nil)

// RunsJobHook reports that workers run a spec's JobStarted hook.
func (*Backend) RunsJobHook() bool { return true }

// sendJobHook stores a script in the guest that installs a job_started hook and starts the runner. Its argument
// is the state folder. It runs after the login profile has been read, so that cannot replace the hook unseen.
func (b *Backend) sendJobHook(ctx context.Context, r record, hook profile.Hook) error {
	if hook.Script == "" {
		return nil
	}
	script := jobhook.Installer(hook) + `install_job_started "$1" "$1/output" && exec ./run.sh` + "\n"
	if _, err := b.tart.inGuest(ctx, r, strings.NewReader(script), `cat >"$state/job_started"`); err != nil {
		return fmt.Errorf("send the job_started hook: %w", err)
	}
	return nil
}
