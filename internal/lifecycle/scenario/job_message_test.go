package scenario

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/timing"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/profile"
)

func TestF43JobMessageIsNotRecorded(t *testing.T) {
	t.Setenv("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT", "1")
	simulate(t, func(t *testing.T, w *world) {
		book := &notebook{}
		m := w.record(book, upTo("linux", 1))
		job := w.busy("linux", 1)
		assert.Equal(t, 1, m.pool("linux").Count(lifecycle.Busy))
		assert.Equal(t, 1, book.count("Job message: [left out by PitCrew]"))
		assert.Zero(t, book.count(`"jobId"`))

		worker := job[0].State().Runner
		w.host.Kill(worker, backend.Exit{Code: 137})
		var printed strings.Builder
		for line, err := range w.host.Output(t.Context(), backend.OutputRequest{Name: worker}) {
			require.NoError(t, err)
			printed.WriteString(line.Text)
		}
		require.Contains(t, printed.String(), `"jobId"`)
		pass(moment)
		output := m.pool("linux").LastFailure.Output
		require.NotEmpty(t, output)
		assert.Contains(t, output[len(output)-1], "Running job")
	})
}

func TestF43RestartInTheMiddleOfTheJobMessageRecordsNoneOfIt(t *testing.T) {
	const stamp = "2000-01-01 00:00:00Z"
	simulate(t, func(t *testing.T, w *world) {
		w.Runner = func(ctx context.Context, _ string, out io.Writer) int {
			fmt.Fprintf(out, "%s: Listening for Jobs\n[WORKER %[1]s INFO Worker] Job message:\n {\n  \"private\": 1,\n", stamp)
			timing.Sleep(ctx, 2*moment)
			fmt.Fprintf(out, "  \"private\": \"a long line, and a piece of it:\n%s: Running job: private\"\n}\nthe end\n", stamp)
			<-ctx.Done()
			return 0
		}
		book := &notebook{}
		hot := linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1})
		w.record(book, hot).DetachAndWait()
		require.Equal(t, []int{1, 0}, []int{book.count("Job message"), book.count("the end")})

		m := w.record(book, hot)
		pass(moment)
		assert.Equal(t, []int{1, 1}, []int{book.count("Job message"), book.count("the end")})
		assert.Zero(t, book.count("private"))
		assert.Equal(t, 1, m.pool("linux").Count(lifecycle.Idle), "nothing in the message is a sign")
	})
}

func TestF43FailureShowsTheErrorAndNotTheTrace(t *testing.T) {
	t.Setenv("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT", "1")
	simulate(t, func(t *testing.T, w *world) {
		w.spoilRunners(githubtest.Crash)
		m := w.serve(linux(profile.Spec{}, profile.Capacity{Max: 1, Hot: 1}))
		output := strings.Join(m.pool("linux").LastFailure.Output, "\n")
		assert.Contains(t, output, "An error occurred")
		assert.NotContains(t, output, "[RUNNER")
		assert.NotContains(t, output, "   at ")
	})
}
