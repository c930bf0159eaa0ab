// Listener is the stand-in for bin/Runner.Listener in a runner's folder. It
// works under the real run.sh, or under the short one beside this file.
// JavaScript actions need externals/VERSION/bin/node in that folder.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/pitcrew/pitcrew/internal/testing/standin/fakerunner"
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) (exitCode int) {
	if len(args) != 1 || args[0] != "run" {
		fmt.Fprintln(os.Stderr, "Usage: Runner.Listener run, with a JIT config in ACTIONS_RUNNER_INPUT_JITCONFIG")
		return fakerunner.ExitError
	}
	self, err := os.Executable()
	if err != nil {
		fmt.Fprintln(os.Stderr, "An error occurred:", err)
		return fakerunner.ExitError
	}
	interrupt, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	options := fakerunner.Options{Out: os.Stdout, Dir: filepath.Dir(filepath.Dir(self)), Interrupt: interrupt}
	exitCode = fakerunner.Listen(context.Background(), os.Getenv("ACTIONS_RUNNER_INPUT_JITCONFIG"), options)
	if exitCode == fakerunner.ExitOutdated && os.Getenv("ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE") != "1" {
		return fakerunner.ExitError
	}
	return exitCode
}
