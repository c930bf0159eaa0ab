package fakerunner

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

// stackDepth is more than the ten lines that a failure's tail shows, as a real stack is.
const stackDepth = 12

// A console is the runner's standard output. It is safe for concurrent use.
type console struct {
	tracing bool

	mu  sync.Mutex
	out io.Writer
}

// isSet reads a switch as the runner does.
func isSet(variable string) bool {
	value := strings.ToLower(os.Getenv(variable))
	return value == "1" || value == "true" || value == "$true"
}

func now() string { return time.Now().UTC().Format(time.DateTime) + "Z" }

func (c *console) write(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintln(c.out, line)
}

// say prints a line for the operator, which the trace repeats.
func (c *console) say(line string) {
	c.listener("Terminal").info("WRITE LINE: %s", line)
	c.write(line)
}

func (c *console) sayError(line string) {
	c.listener("Terminal").print("ERR ", "WRITE ERROR: "+line)
	c.write(line)
}

// fail prints an error that ends the runner.
func (c *console) fail(class, message string) {
	c.sayError("An error occurred: " + message)
	c.listener("Listener").exception(class + ": " + message)
}

// A tracer writes the trace of one class of one of the runner's two programs.
type tracer struct {
	console *console
	program string
	source  string
}

func (c *console) listener(source string) tracer { return tracer{c, "RUNNER", source} }

func (c *console) worker(source string) tracer { return tracer{c, "WORKER", source} }

func (t tracer) print(level, message string) {
	if !t.console.tracing {
		return
	}
	for line := range strings.SplitSeq(message, "\n") {
		t.console.write(fmt.Sprintf("[%s %s %s %s] %s", t.program, now(), level, t.source, line))
	}
}

func (t tracer) info(format string, args ...any) { t.print("INFO", fmt.Sprintf(format, args...)) }

// exception traces a message, and then a made-up stack.
func (t tracer) exception(message string) {
	t.print("ERR ", message)
	for frame := range stackDepth {
		t.print("ERR ", fmt.Sprintf("   at GitHub.Runner.%s.Frame%dAsync(CancellationToken token)", t.source, frame))
	}
}
