package tart

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

// maxConfig is far above a real JIT config, and fits in an environment variable.
const maxConfig = 100_000

// Launch runs the prerun hook, and hands the JIT config on standard input to a
// script that leaves the runner running in the guest.
func (b *Backend) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	config := jit.Reveal()
	if config == "" || len(config) > maxConfig || strings.ContainsAny(config, "\n\x00") {
		return fmt.Errorf("the JIT config is not one line of 1 to %d bytes", maxConfig)
	}
	r, err := b.workers.read(req.Name)
	if err != nil {
		return err
	}
	if r.Phase != backend.Prepared {
		return fmt.Errorf("%s is %s, not prepared", r.Name, r.Phase)
	}
	if err := b.runHook(ctx, r, "prerun", req.Spec.Prerun); err != nil {
		return err
	}
	if err := b.sendJobHook(ctx, r, req.Spec.JobStarted); err != nil {
		return err
	}
	if err := b.sendEnv(ctx, r); err != nil {
		return err
	}
	if _, err := b.tart.inGuest(ctx, r, strings.NewReader(config+"\n"), launchScript); err != nil {
		return fmt.Errorf("start the runner: %w", err)
	}
	return b.workers.changePhase(ctx, r.Name, backend.Prepared, backend.Launched)
}

// runHook runs a hook, if there is one. One that times out is left for Destroy to end.
func (b *Backend) runHook(ctx context.Context, r record, name string, hook profile.Hook) error {
	if hook.Script == "" {
		return nil
	}
	// Before Tart 2.33.0 exec spins a core once its input has ended, so the call with input is a short one.
	if _, err := b.tart.inGuest(ctx, r, strings.NewReader(hook.Script), `cat >"$state/hook"`); err != nil {
		return fmt.Errorf("send the %s hook: %w", name, err)
	}
	if err := b.sendEnv(ctx, r); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, hook.Timeout)
	defer cancel()
	out, err := b.tart.inGuest(limited, r, nil, hookScript)

	var problem string
	status := strings.TrimSpace(string(out))
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		problem = fmt.Sprintf("ran for longer than its timeout of %v", hook.Timeout)
	case err != nil:
		return fmt.Errorf("run the %s hook: %w", name, err)
	case status == "0":
		return nil
	default:
		problem = fmt.Sprintf("failed with exit status %.10s", status)
	}
	tail, _ := b.tart.inGuest(ctx, r, nil, `tail -c 4096 "$state/output"`)
	if lastLines(tail) != "" {
		problem += ": " + lastLines(tail)
	}
	return fmt.Errorf("the %s hook %s", name, problem)
}
