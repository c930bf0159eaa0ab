package githubtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	runnerVersion = "2.336.0"
	connectRetry  = 30 * time.Second

	exitOutdated = 7
	exitKilled   = 137
	exitStopped  = 143
)

// RunRunner stands in for the runner's run.sh. It connects to the [Server]
// that issued jitConfig, takes one job, and writes the real runner's lines to
// out. A nil client means [http.DefaultClient]; a client's Timeout is ignored.
//
// It returns 7 if it is refused as outdated, 137 under [CrashInJob], 143 if ctx
// ends, and otherwise 0, even when it ran no job. If ctx ends or the
// connection drops under a job, the job is [Lost]. It retries a server that it
// cannot reach every 30 seconds.
func RunRunner(ctx context.Context, client *http.Client, jitConfig string, out io.Writer) (exitCode int) {
	id, ok := decodeJITConfig(jitConfig)
	if !ok {
		fmt.Fprintln(out, "An error occurred: The JIT config is not valid.")
		return 0
	}
	patient := *cmp.Or(client, http.DefaultClient)
	patient.Timeout = 0
	for {
		steps, err := dial(ctx, &patient, id)
		if err == nil {
			defer steps.Close()
			return follow(ctx, steps, out)
		}
		if ctx.Err() == nil {
			printConnectError(out, err)
		}
		if !timing.Sleep(ctx, connectRetry) {
			return exitStopped
		}
	}
}

func dial(ctx context.Context, client *http.Client, id identity) (io.ReadCloser, error) {
	url := strings.TrimSuffix(id.ServerURL, "/") + runnerPath
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encode(id)))
	if err != nil {
		return nil, err
	}
	res, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode != http.StatusOK {
		res.Body.Close()
		return nil, errors.New(res.Status)
	}
	return res.Body, nil
}

func follow(ctx context.Context, steps io.Reader, out io.Writer) (exitCode int) {
	decoder := json.NewDecoder(steps)
	for {
		var st step
		if err := decoder.Decode(&st); err != nil {
			if ctx.Err() != nil {
				return exitStopped
			}
			fmt.Fprintf(out, "An error occurred: The connection to GitHub was lost: %v\n", err)
			return 0
		}
		if code, exit := st.perform(out); exit {
			return code
		}
	}
}

func (st step) perform(out io.Writer) (code int, exit bool) {
	switch st.Kind {
	case stepListening:
		fmt.Fprintf(out, "\n√ Connected to GitHub\n\nCurrent runner version: '%s'\n", runnerVersion)
		printStamped(out, "Listening for Jobs")
		return 0, false
	case stepUnreachable:
		printConnectError(out, errors.New("no route to host"))
		return 0, false
	case stepRunning:
		printStamped(out, "Running job: "+st.Job)
		return 0, false
	case stepCompleted:
		result := string(st.Result)
		printStamped(out, "Job "+st.Job+" completed with result: "+strings.ToUpper(result[:1])+result[1:])
		return 0, false
	case stepOutdated:
		fmt.Fprintf(out, "An error occurred: Runner version v%s is deprecated and cannot receive messages.\n", runnerVersion)
		return exitOutdated, true
	case stepKilled:
		return exitKilled, true
	case stepUnknown:
		fmt.Fprintln(out, "Failed to create a session. The runner registration has been deleted from the server, please re-configure.")
	case stepSpent:
		fmt.Fprintln(out, "A session for this runner already exists.")
	case stepRemoved:
		fmt.Fprintln(out, "The runner no longer exists on the server. Cleaning up local configuration.")
	case stepCrashed:
		fmt.Fprintln(out, "An error occurred: The runner crashed as it started.")
	}
	return 0, true
}

func printConnectError(out io.Writer, err error) {
	printStamped(out, "Runner connect error: "+err.Error()+". Retrying until reconnected.")
}

func printStamped(out io.Writer, line string) {
	fmt.Fprintf(out, "%sZ: %s\n", time.Now().UTC().Format(time.DateTime), line)
}
