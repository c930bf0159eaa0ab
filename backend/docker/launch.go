package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/workerenv"
	"github.com/pitcrew/pitcrew/profile"
)

var _ backend.JobHookRunner = (*Backend)(nil)

// RunsJobHook reports that workers run a spec's JobStarted hook.
func (*Backend) RunsJobHook() bool { return true }

// Launch hands the JIT config to the worker's shell, which runs the prerun
// hook and confirms that it is starting the runner.
func (b *Backend) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	line, err := encodeJITConfig(jit)
	if err != nil {
		return fmt.Errorf("launch %s: %w", req.Name, err)
	}
	w, err := b.engine.findWorker(ctx, req.Name)
	if err != nil {
		return err
	}
	if b.settings.sendsEnvWithConfig(req.Spec) {
		line = encodeEnv(b.settings.env) + line
	}
	if err := b.engine.checkSidecar(ctx, w); err != nil {
		return err
	}
	// The worker may have been prepared long ago.
	if _, err := b.confinedNetwork(ctx, poolOf(req)); err != nil {
		return err
	}
	conn, err := b.engine.attach(ctx, w, true)
	if err != nil {
		return err
	}
	// A second config would stay in the pipe, where the job could read it.
	wasLaunched := w.launched.Swap(true)
	if wasLaunched {
		conn.Close()
		return fmt.Errorf("launch %s: it has been launched before", req.Name)
	}
	return b.engine.runStep(ctx, w, conn, scriptStep{input: line, hookName: "prerun", hook: req.Spec.Prerun, mark: launchedMark})
}

// encodeJITConfig returns the line that hands a config to worker.sh. The first
// newline ends whatever another writer left unfinished.
func encodeJITConfig(jit profile.Secret) (string, error) {
	text := jit.Reveal()
	switch {
	case text == "":
		return "", errors.New("the JIT config is empty")
	case len(text) > workerenv.MaxVariable:
		return "", fmt.Errorf("the JIT config has %d bytes, and the limit is %d", len(text), workerenv.MaxVariable)
	case strings.ContainsAny(text, "\n\x00"):
		return "", errors.New("the JIT config is not one line of text")
	}
	return "\n<" + text + ">\n", nil
}
