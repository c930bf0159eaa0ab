package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that a signal ends, so that a command can clean up. After that, Ctrl-C
// or SIGTERM ends the process, whatever it is stuck in. SIGHUP does not: a closing terminal may send two.
func interruptible() (context.Context, context.CancelFunc) {
	hangup, stopHangups := signal.NotifyContext(context.Background(), syscall.SIGHUP)
	ctx, stop := signal.NotifyContext(hangup, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, func() {
		stop()
		stopHangups()
	}
}
