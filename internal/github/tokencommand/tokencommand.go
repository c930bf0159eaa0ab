// Package tokencommand gets a token from a program, such as gh.
package tokencommand

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/profile"
)

const (
	timeout = 30 * time.Second
	// linger is the wait for pipes that the program left to a child, such as an agent.
	linger    = 5 * time.Second
	maxOutput = 64 << 10
)

var (
	errSlow  = fmt.Errorf("did not end within %v: use a command that does not wait for input", timeout)
	errFlood = errors.New("printed more than the limit of 64KiB: use a command that prints only the token")
)

// GH returns the command that prints the gh login's token. It names the host,
// as gh would otherwise give github.com's token for any other.
func GH(host string) []string { return []string{"gh", "auth", "token", "--hostname", host} }

// Run returns the one word that a program prints. Its error continues a
// sentence whose subject is the key, and holds nothing of the standard output.
func Run(ctx context.Context, dir string, argv []string) (profile.Secret, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSlow)
	defer cancel()
	stdout := capped{stop: stop}
	stderr := capped{stop: stop}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = linger
	// A session of its own has no terminal to prompt on, and can be ended with all its children.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()

	words := strings.Fields(strings.TrimPrefix(stdout.String(), "\ufeff"))
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		err = errors.New("is not found: install it, or give its full path, because a service may have a different PATH")
	case cmd.Process == nil:
		err = fmt.Errorf("cannot be started: %w", errors.Unwrap(err))
	case !cmd.ProcessState.Success():
		err = fmt.Errorf("failed with %v%s", cmd.ProcessState, stderrSummary(stderr.String(), words))
	case len(words) == 0:
		err = errors.New("printed no token: run it by hand to see why")
	case len(words) > 1:
		err = errors.New("printed more than one word, which is not shown: use a command that prints only the token")
	default:
		return profile.NewSecret(words[0]), nil
	}
	return profile.Secret{}, fmt.Errorf("runs %.200q, which %w", argv[0], err)
}

// stderrSummary returns the start of the standard error as one inert line, less what may be the token.
func stderrSummary(stderr string, printed []string) string {
	const shortestSecret = 8
	text := inert.Line(stderr)
	for _, word := range printed {
		if len(word) >= shortestSecret {
			text = strings.ReplaceAll(text, word, "[secret]")
		}
	}
	words := strings.Fields(redact.Secrets(text))
	if len(words) == 0 {
		return ": run it by hand to see why"
	}
	for i, word := range words { // a token of the old form is known only when it stands alone
		words[i] = redact.Secrets(word)
	}
	return fmt.Sprintf(": %.300s", strings.Join(words, " "))
}

// capped keeps a program's output, and stops one that prints too much.
type capped struct {
	text []byte
	stop context.CancelCauseFunc
}

func (c *capped) Write(p []byte) (int, error) {
	if len(c.text)+len(p) > maxOutput {
		c.stop(errFlood)
		return 0, errFlood
	}
	c.text = append(c.text, p...)
	return len(p), nil
}

func (c *capped) String() string { return string(c.text) }
