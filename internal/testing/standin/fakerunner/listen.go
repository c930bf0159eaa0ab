// Package fakerunner stands in for GitHub's runner, and takes its jobs from
// the simulator in githubtest. It prints what the real one prints, and starts
// steps, hooks and containers as that does. It reads no YAML and evaluates no
// expression.
package fakerunner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	version      = "2.336.0"
	connectRetry = 30 * time.Second
)

// The exit codes of Runner.Listener, and those that a shell gives it when it is killed.
const (
	ExitSuccess         = 0
	ExitError           = 1
	ExitUpdating        = 4
	ExitSessionConflict = 5
	ExitOutdated        = 7
	ExitKilled          = 137
	ExitStopped         = 143
)

// Options says how a runner runs. Like the real one, it also reads this
// process's environment, and hands that on to steps.
type Options struct {
	// Client reaches the simulator. Nil means [http.DefaultClient]. Its Timeout is ignored.
	Client *http.Client
	// Out is the runner's standard output and standard error.
	Out io.Writer
	// Dir holds externals and the work folder. Empty means a temporary folder
	// that lasts for the job, with the node on PATH as every version.
	Dir string
	// Interrupt ends when the runner gets SIGINT. The runner then cancels its
	// job, reports it, and exits. Nil means never.
	Interrupt context.Context
}

// Listen is "Runner.Listener run": it takes one job, and returns the exit
// code. If ctx ends it stops as if it were killed, and reports nothing.
func Listen(ctx context.Context, jitConfig string, opts Options) (exitCode int) {
	out := &console{out: opts.Out, tracing: isSet("ACTIONS_RUNNER_PRINT_LOG_TO_STDOUT")}
	out.listener("Listener").info("Version: %s", version)
	id, ok := decodeJITConfig(jitConfig)
	if !ok {
		out.fail("System.FormatException", "The JIT config is not valid.")
		return ExitError
	}
	patient := *cmp.Or(opts.Client, http.DefaultClient)
	patient.Timeout = 0
	l := &listener{console: out, client: client{http: &patient, id: id}, dir: opts.Dir, interrupt: cmp.Or(opts.Interrupt, context.Background())}

	exitCode, err := l.listen(ctx)
	switch {
	case err == nil:
		out.listener("Listener").info("Runner execution has finished with return code %d", exitCode)
		return exitCode
	case errors.Is(err, errFatal):
		return exitCode
	case ctx.Err() != nil:
		return ExitStopped
	case l.interrupt.Err() != nil:
		out.listener("Listener").info("Runner execution been cancelled.")
		return ExitSuccess
	default:
		out.fail("System.IO.IOException", "The connection to GitHub was lost: "+err.Error())
		return ExitError
	}
}

// errFatal means that the runner has printed its last line, and has its exit code.
var errFatal = errors.New("the runner cannot go on")

type listener struct {
	console   *console
	client    client
	dir       string
	interrupt context.Context

	// hangUp ends the connection, and kills the job.
	hangUp context.CancelCauseFunc
	// keepConnection stops an interrupt from hanging up, as a job must be reported first.
	keepConnection func() bool
	job            *Job
	// endJob cancels what is left of the job, and waits for it.
	endJob func()
}

func (l *listener) listen(ctx context.Context) (exitCode int, err error) {
	ctx, l.hangUp = context.WithCancelCause(ctx)
	l.endJob = func() {}
	l.hangUpOnInterrupt()
	defer func() {
		l.keepConnection()
		l.hangUp(nil)
		l.endJob()
	}()
	events, err := l.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer events.Close()
	decoder := json.NewDecoder(events)
	for {
		var event Event
		if err := decoder.Decode(&event); err != nil {
			return 0, cmp.Or(context.Cause(ctx), err)
		}
		if !l.handle(ctx, event) {
			return l.exit(event.Kind)
		}
	}
}

func (l *listener) hangUpOnInterrupt() {
	l.keepConnection = context.AfterFunc(l.interrupt, func() {
		l.console.say("Exiting...")
		l.hangUp(nil)
	})
}

func (l *listener) connect(ctx context.Context) (io.ReadCloser, error) {
	for {
		l.console.listener("BrokerMessageListener").info("Attempt to create session.")
		events, err := post(ctx, l.client, ConnectPath, l.client.id)
		if err == nil {
			return events, nil
		}
		if ctx.Err() == nil {
			l.printConnectError(err.Error())
		}
		if !timing.Sleep(ctx, connectRetry) {
			return nil, ctx.Err()
		}
	}
}

func (l *listener) printConnectError(cause string) {
	trace := l.console.listener("BrokerMessageListener")
	trace.print("ERR ", "Catch exception during create session.")
	trace.exception("System.Net.Http.HttpRequestException: " + cause)
	l.console.sayError(now() + ": Runner connect error: " + cause + ". Retrying until reconnected.")
	trace.info("Sleeping for %.0f seconds before retrying.", connectRetry.Seconds())
}

// handle acts on an event, and reports whether the runner outlives it.
func (l *listener) handle(ctx context.Context, event Event) bool {
	switch event.Kind {
	case Listening:
		l.console.write("\n√ Connected to GitHub\n")
		l.console.listener("BrokerMessageListener").info("Session created.")
		l.console.say("Current runner version: '" + version + "'")
		l.console.say(now() + ": Listening for Jobs")
	case Unreachable:
		l.printConnectError("no route to host")
	case JobSkipped:
		l.console.listener("Runner").info("Skipping message Job. Job message not found.")
	case Running:
		l.startJob(ctx, event.Job)
	case Completed:
		l.completeJob(event.Result)
	default:
		return false
	}
	return true
}

// exit prints the last lines of a runner that an event ends.
func (l *listener) exit(kind EventKind) (exitCode int, err error) {
	trace := l.console.listener("Runner")
	switch kind {
	case Killed:
		return ExitKilled, errFatal
	case Crashed:
		l.console.fail("GitHub.Runner.Common.NonRetryableException", "The runner crashed as it started.")
		return ExitError, errFatal
	case Outdated:
		l.console.fail("GitHub.DistributedTask.WebApi.AccessDeniedException", "Runner version v"+version+" is deprecated and cannot receive messages.")
		return ExitOutdated, errFatal
	case Unknown:
		l.console.sayError("Failed to create a session. The runner registration has been deleted from the server, please re-configure.")
		return ExitError, nil
	case Spent:
		l.console.sayError("A session for this runner already exists.")
		return ExitSessionConflict, nil
	case Updating:
		l.console.say("Runner update in progress, do not shutdown runner.")
		l.console.say("Runner will exit shortly for update, should be back online within 10 seconds.")
		return ExitUpdating, nil
	case Removed:
		l.console.sayError("The runner no longer exists on the server. Cleaning up local configuration.")
	case JobGone:
		trace.info("Acknowledge returned job-not-found for ephemeral runner request. Exiting runner.")
	case Done:
		trace.info("Job has finished at backend, the runner will exit since it is running under onetime use mode.")
	}
	return ExitSuccess, nil
}

func (l *listener) startJob(ctx context.Context, job *Job) {
	l.keepConnection()
	l.job = job
	l.console.say(now() + ": Running job: " + job.Name)
	l.console.listener("JobDispatcher").info("Send job request message to worker for job %s.", job.ID)

	uninterrupted, interrupt := context.WithCancel(ctx)
	stopWatching := context.AfterFunc(l.interrupt, func() {
		l.console.say("Exiting...")
		interrupt()
	})
	wanted, cancel := context.WithCancel(uninterrupted)
	run := &jobRun{
		job: job, console: l.console, client: l.client, masker: newMasker(job.Secrets),
		alive: ctx, uninterrupted: uninterrupted, wanted: wanted,
	}
	run.traceMessage()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := run.run(l.dir); err != nil {
			l.hangUp(err)
		}
	}()
	l.endJob = func() {
		cancel()
		<-ended
		stopWatching()
		interrupt()
	}
}

func (l *listener) completeJob(result Result) {
	l.endJob()
	if l.interrupt.Err() != nil {
		// GitHub has been told that the job failed, but the listener has its own word.
		result = Canceled
		l.hangUp(nil)
	} else {
		l.hangUpOnInterrupt()
	}
	l.console.listener("JobDispatcher").info("finish job request for job %s with result: %s", l.job.ID, result.title())
	l.console.say(now() + ": Job " + l.job.Name + " completed with result: " + result.title())
}
