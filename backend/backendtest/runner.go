package backendtest

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// RunnerScript returns the run.sh that the suite expects in its image, which also
// needs a sleep program. It runs its JIT config as shell text, in which the
// suite uses only these commands, separated by semicolons:
//
//	echo TEXT      print a line
//	printf TEXT    print without a newline
//	warn TEXT      print a line on standard error
//	count N        print the lines 1 to N
//	fill N         print a line of N times 1,000 x
//	sleep SECONDS
//	catch          from here on, outlive the signal to stop
//	await          after catch, wait for that signal
//	exit CODE
//	: TEXT         do nothing
func RunnerScript() string { return runnerScript }

const runnerScript = `#!/bin/sh
warn() { echo "$@" >&2; }
count() { i=0; while [ "$i" -lt "$1" ]; do i=$((i + 1)); echo "$i"; done; }
fill() {
	x=xxxxxxxxxx; x=$x$x$x$x$x$x$x$x$x$x; x=$x$x$x$x$x$x$x$x$x$x
	i=0; while [ "$i" -lt "$1" ]; do i=$((i + 1)); printf %s "$x"; done; echo
}
catch() { trap 'signalled=1' INT TERM; }
await() { while [ -z "$signalled" ]; do sleep 1; done 2>/dev/null; }
eval "$ACTIONS_RUNNER_INPUT_JITCONFIG"
`

// Interpret plays the commands that [RunnerScript] lists, with no shell. Any
// other command ends it with status 127, and the end of ctx with 137.
func Interpret(ctx context.Context, script string, out io.Writer) (exitCode int) {
	var signalled <-chan struct{}
	for command := range strings.SplitSeq(script, ";") {
		verb, text, _ := strings.Cut(strings.TrimSpace(command), " ")
		number, _ := strconv.ParseFloat(text, 64) // zero for the commands that take text
		switch verb {
		case "echo", "warn":
			fmt.Fprintln(out, text)
		case "printf":
			fmt.Fprint(out, text)
		case "count":
			for i := range int(number) {
				fmt.Fprintln(out, i+1)
			}
		case "fill":
			fmt.Fprintln(out, strings.Repeat("x", 1000*int(number)))
		case "sleep":
			if !timing.Sleep(ctx, time.Duration(number*float64(time.Second))) {
				return killed.Code
			}
		case "catch":
			signalled = CatchStop(ctx)
		case "await":
			select {
			case <-signalled:
			case <-ctx.Done():
				return killed.Code
			}
		case "exit":
			return int(number)
		case ":", "":
		default:
			fmt.Fprintln(out, "unknown command") // not named, as it may be a real JIT config
			return 127
		}
	}
	return 0
}
