package docker

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docker/docker/api/types"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/profile"
)

//go:embed worker.sh
var workerScript string

// receive.sh is the part that worker.sh and sidecar.sh share.
//
//go:embed receive.sh
var receiveScript string

// What worker.sh prints for a live reader, and the files that it leaves for a later one.
const (
	bootedMark   = "::pitcrew::booted"
	preparedMark = "::pitcrew::prepared"
	launchedMark = "::pitcrew::launched"

	markerDir    = "/.pitcrew"
	preparedFile = markerDir + "/prepared"
	launchedFile = markerDir + "/launched"
)

const (
	// An attach to a container that has already exited stays silent for good.
	// After this much silence the engine is asked.
	silenceBeforeCheck = time.Second
	// diagnosisTimeout bounds the calls that describe a failure.
	diagnosisTimeout = 15 * time.Second
)

var errHookTimeout = errors.New("hook timed out")

// withoutMark removes a marker of worker.sh from a line. A marker follows a hook's last output on the same line if
// that had no newline.
func withoutMark(line string) (text, mark string) {
	for _, mark := range []string{bootedMark, preparedMark, launchedMark} {
		if text, ok := strings.CutSuffix(line, mark); ok {
			return text, mark
		}
	}
	return line, ""
}

// A scriptStep is one part of worker.sh: its input, the hook that it runs, and the marker that ends it.
type scriptStep struct {
	input    string
	hookName string
	hook     profile.Hook
	mark     string
}

// runStep sends a step's input, waits for its marker, and closes the connection.
func (e *engine) runStep(ctx context.Context, w *worker, conn types.HijackedResponse, s scriptStep) error {
	watch, cancel := context.WithCancel(ctx)
	defer cancel()
	if s.hook.Timeout > 0 {
		var stop context.CancelFunc
		watch, stop = context.WithTimeoutCause(watch, s.hook.Timeout, errHookTimeout)
		defer stop()
	}
	context.AfterFunc(watch, conn.Close)
	defer time.AfterFunc(silenceBeforeCheck, func() {
		if _, err := e.waitExit(watch, w); err == nil || isGone(err) {
			// The mark may still be on its way.
			select {
			case <-time.After(silenceBeforeCheck):
				cancel()
			case <-watch.Done():
			}
		}
	}).Stop()

	err := sendAndAwaitMark(conn, s.input, s.mark)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("wait for %s: %w", w.name, ctx.Err())
	}

	ctx, stop := context.WithTimeout(ctx, diagnosisTimeout)
	defer stop()
	if errors.Is(context.Cause(watch), errHookTimeout) {
		// Only the engine can stop a hook in an image that may have nothing but a shell.
		killErr := e.api.ContainerKill(ctx, w.id, "KILL")
		return errors.Join(fmt.Errorf("the %s hook ran for more than %v: make it quicker, or raise %[1]s_timeout%[3]s",
			s.hookName, s.hook.Timeout, e.outputTail(ctx, w)), killErr)
	}
	return e.explainEarlyExit(ctx, w, s, err)
}

// explainEarlyExit says why a script's output ended before its marker.
func (e *engine) explainEarlyExit(ctx context.Context, w *worker, s scriptStep, cause error) error {
	exit, err := e.wait(ctx, w)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("lost the connection to %s: %w", w.name, cause)
	case err != nil:
		return err
	}
	how := fmt.Sprintf("exited with status %d", exit.Code)
	if exit.OutOfMemory {
		how += ", out of memory (raise resources.memory)"
	}
	if s.hook.Script == "" {
		return fmt.Errorf("%s %s before its runner started%s", w.name, how, e.outputTail(ctx, w))
	}
	return fmt.Errorf("%s %s at its %s hook%s", w.name, how, s.hookName, e.outputTail(ctx, w))
}

// sendAndAwaitMark sends input, and reads output until a line ends in mark.
func sendAndAwaitMark(conn types.HijackedResponse, input, mark string) error {
	if input != "" {
		if _, err := io.WriteString(conn.Conn, input); err != nil {
			return err
		}
	}
	want := []byte(mark + "\n")
	var window []byte
	err := dockerhost.ReadFrames(conn.Reader, func(frame []byte) bool {
		window = append(window[max(len(window)-len(want), 0):], frame...)
		return !bytes.Contains(window, want)
	})
	switch {
	case errors.Is(err, dockerhost.ErrStopped):
		return nil
	case err == nil:
		return io.ErrUnexpectedEOF
	}
	return err
}
