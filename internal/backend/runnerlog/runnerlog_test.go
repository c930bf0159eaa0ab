package runnerlog_test

import (
	"iter"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

func traced(process, level, source, text string) string {
	return "[" + process + " 2026-01-02 03:04:05Z " + level + " " + source + "] " + text
}

func worker(text string) string { return traced("WORKER", "INFO", "Worker", text) }

// reader reads an output whose cursors are counts of lines.
func reader(t *testing.T, output []string) func(after string) iter.Seq[backend.Line] {
	return func(after string) iter.Seq[backend.Line] {
		return func(yield func(backend.Line) bool) {
			start := 0
			if after != "" {
				var err error
				start, err = strconv.Atoi(after)
				require.NoError(t, err)
			}
			for i := start; i < len(output); i++ {
				if !yield(backend.Line{Text: output[i], Cursor: strconv.Itoa(i + 1)}) {
					return
				}
			}
		}
	}
}

func filtered(t *testing.T, output []string, after string) (texts, cursors []string) {
	texts = []string{}
	for line := range runnerlog.WithoutJobMessage(after, reader(t, output)) {
		texts = append(texts, line.Text)
		cursors = append(cursors, line.Cursor)
	}
	return texts, cursors
}

func TestJobMessageIsLeftOutWhereverReadingResumes(t *testing.T) {
	const completed = "2026-01-02 03:04:06Z: Job test completed with result: Failed"
	var (
		heading  = worker("Job message:")
		note     = heading + " [left out by PitCrew]"
		next     = traced("WORKER", "INFO", "JobRunner", "Job ID 1")
		renewed  = traced("RUNNER", "INFO", "JobDispatcher", "Successfully renew job 1")
		printing = traced("RUNNER", "INFO", "Terminal", "WRITE LINE: "+completed)
	)
	for name, c := range map[string]struct{ output, want []string }{
		"a header on each line": {
			[]string{"up", heading, worker(" {"), worker(`  "a": {`), worker("  }"), worker("}"), "  plain", worker("Job completed.")},
			[]string{"up", note, "  plain", worker("Job completed.")},
		},
		"one header": {
			[]string{heading, " {", `  "a": {`, "  }", completed, "}", completed},
			[]string{note, completed},
		},
		"a long line in pieces, and the listener's trace between": {
			[]string{heading, worker(" {"), renewed, worker(`  "body": "one`), "two", renewed, `three"`, worker("}"), next},
			[]string{note, renewed, renewed, next},
		},
		"a line after the listener's header": {
			[]string{heading, worker(" {"), traced("RUNNER", "INFO", "JobDispatcher", worker(`  "a": 1`)), worker("}"), next},
			[]string{note, next},
		},
		"the worker dies in the middle": {
			[]string{heading, worker(" {"), printing, completed},
			[]string{note, printing, completed},
		},
		"the heading has been lost": {
			[]string{worker(`  "a": "one`), `two"`, worker("}"), completed},
			[]string{completed},
		},
		"no trace": {
			[]string{"Job message:", " {", "}", ""},
			[]string{"Job message:", " {", "}", ""},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, cursors := filtered(t, c.output, "")
			require.Equal(t, c.want, got)
			for i, cursor := range cursors {
				rest, _ := filtered(t, c.output, cursor)
				assert.Equal(t, c.want[i+1:], rest, "after line %d", i+1)
			}
		})
	}
}

func TestTailKeepsAnErrorsMessageAndNotItsStack(t *testing.T) {
	const exception = "System.Net.Http.HttpRequestException: Name or service not known"
	failed := func(text string) string { return traced("RUNNER", "ERR ", "Listener", text) }
	output := []string{
		traced("RUNNER", "ERR ", "Terminal", "WRITE ERROR: An error occurred: No such host"),
		"An error occurred: No such host",
	}
	for range 12 {
		output = append(output,
			failed(exception),
			failed("   at System.Net.Http.HttpConnectionPool.ConnectAsync(HttpRequestMessage request)"),
			failed("   --- End of inner exception stack trace ---"),
			failed("--- End of stack trace from previous location ---"),
			failed(strings.Repeat("#", 53)),
			"   at GitHub.Runner.Listener.Program.MainAsync(IHostContext context, String[] args)",
			traced("RUNNER", "INFO", "HostContext", "Well known directory 'Bin': '/home/runner/bin'"),
			"")
	}
	var tail runnerlog.Tail
	for _, line := range append(output, "Exiting runner...") {
		tail.Add(line)
	}
	assert.Equal(t, []string{"An error occurred: No such host", exception, "Exiting runner..."}, tail.Lines())
}

func TestTailIsBounded(t *testing.T) {
	var tail runnerlog.Tail
	for range 20 {
		tail.Add("again")
	}
	tail.Add("x" + strings.Repeat("é", 1000))
	lines := tail.Lines()
	require.Len(t, lines, 10)
	assert.Equal(t, "x"+strings.Repeat("é", 199)+"…", lines[9])
}
