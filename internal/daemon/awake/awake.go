// Package awake keeps a Mac from sleeping, with the caffeinate program that is part of macOS.
package awake

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// Program is the path of caffeinate, or empty on any system but macOS: Linux has an
// unrelated program of that name. It is a variable so that a test can name a stand-in.
var Program = map[string]string{"darwin": "/usr/bin/caffeinate"}[runtime.GOOS]

// Keep keeps this machine awake until ctx ends or this process dies. It returns at once
// on a machine that is not a Mac. If the program ends early, Keep starts it again.
func Keep(ctx context.Context, logger *slog.Logger) {
	if Program == "" {
		return
	}
	logger.Info("keeping this Mac awake")
	pauses := backoff.NewExponentialBackOff(backoff.WithMaxInterval(time.Minute), backoff.WithMaxElapsedTime(0))
	var reported string
	for {
		err := run(ctx)
		if ctx.Err() != nil {
			return
		}
		if err.Error() != reported {
			reported = err.Error()
			logger.Warn("caffeinate has stopped, so this Mac may sleep until it is started again", "detail", reported)
		}
		if !timing.Sleep(ctx, pauses.NextBackOff()) {
			return
		}
	}
}

// run runs the program until ctx ends, and returns why it stopped.
func run(ctx context.Context) error {
	// -i prevents sleep when idle, and -s all sleep on mains power. -w ends it with this process, however that dies.
	cmd := exec.CommandContext(ctx, Program, "-i", "-s", "-w", strconv.Itoa(os.Getpid()))
	// This process's variables may hold credentials.
	cmd.Env = []string{}
	// Ctrl-C goes to a whole process group, and the Mac must stay awake while jobs finish.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmp.Or(cmd.Run(), errors.New("exit status 0"))
}
