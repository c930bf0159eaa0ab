package memory

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

// Interpret plays the commands that backendtest.RunnerScript lists, with no shell. Any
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
