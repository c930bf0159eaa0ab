package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/backend/runnerlog"
)

func (b *Backend) createContainer(ctx context.Context, name string, config *container.Config, host *container.HostConfig) (id string, err error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	created, err := b.engine.api.ContainerCreate(ctx, config, host, nil, b.settings.platform, name)
	if err != nil {
		return "", b.engine.explainImage("create "+name, err)
	}
	return created.ID, nil
}

func (e *engine) startContainer(ctx context.Context, w *worker) error {
	if err := e.api.ContainerStart(ctx, w.id, container.StartOptions{}); err != nil {
		return e.explain("start "+w.name, err)
	}
	return nil
}

// startAttached starts a container, and returns a connection that has missed none of its output.
func (e *engine) startAttached(ctx context.Context, w *worker, input bool) (types.HijackedResponse, error) {
	conn, err := e.attach(ctx, w, input)
	if err != nil {
		return conn, err
	}
	err = e.startContainer(ctx, w)
	if err != nil {
		conn.Close()
	}
	return conn, err
}

// attach connects to the output of a worker's shell, and to its input if asked.
func (e *engine) attach(ctx context.Context, w *worker, input bool) (types.HijackedResponse, error) {
	type outcome struct {
		conn types.HijackedResponse
		err  error
	}
	// The client ignores the context while it waits for the engine's answer.
	done := make(chan outcome)
	go func() {
		conn, err := e.api.ContainerAttach(ctx, w.id, container.AttachOptions{Stream: true, Stdin: input, Stdout: true})
		select {
		case done <- outcome{conn, err}:
		case <-ctx.Done():
			if err == nil {
				conn.Close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return types.HijackedResponse{}, fmt.Errorf("attach to %s: %w", w.name, ctx.Err())
	case got := <-done:
		if got.err == nil {
			return got.conn, nil
		}
		// A refused attach comes with no cause.
		state, err := e.inspect(ctx, w)
		if err != nil {
			return got.conn, err
		}
		if state.Paused {
			return got.conn, fmt.Errorf("attach to %s: it is parked", w.name)
		}
		return got.conn, e.explain("attach to "+w.name, got.err)
	}
}

// runToEnd starts a container and waits for it. If it fails, the error has its last lines of output.
func (e *engine) runToEnd(ctx context.Context, id string) error {
	w := newHandle(id, "its set-up script")
	if err := e.startContainer(ctx, w); err != nil {
		return err
	}
	code, err := e.waitExit(ctx, w)
	if err == nil && code != 0 {
		return fmt.Errorf("%s exited with status %d%s", w.name, code, e.outputTail(ctx, w))
	}
	return err
}

func (e *engine) inspect(ctx context.Context, w *worker) (*container.State, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	found, err := e.api.ContainerInspect(ctx, w.id)
	if err != nil {
		return nil, e.explainWorker("inspect", w.name, err)
	}
	w.observe(found.State.Status)
	return found.State, nil
}

func (e *engine) removeContainer(ctx context.Context, id string) error {
	err := e.api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if cerrdefs.IsConflict(err) { // somebody else is removing it
		var result container.WaitResponse
		result, err = e.waitFor(ctx, id, container.WaitConditionRemoved)
		if err == nil && result.Error != nil {
			err = errors.New(result.Error.Message)
		}
	}
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// outputTail returns a container's last lines of output, to append to an error. It is empty if there are none.
func (e *engine) outputTail(ctx context.Context, w *worker) string {
	logs, err := e.api.ContainerLogs(ctx, w.id, container.LogsOptions{ShowStdout: true, ShowStderr: true, Tail: strconv.Itoa(runnerlog.TailWindow)})
	if err != nil {
		return ""
	}
	defer logs.Close()
	var output bytes.Buffer
	_, _ = stdcopy.StdCopy(&output, &output, logs) // whatever arrived is worth showing

	var tail dockerhost.OutputTail
	for line := range strings.Lines(output.String()) {
		text, _ := withoutMark(strings.TrimRight(line, " \t\r\n"))
		tail.Add(text)
	}
	return tail.String()
}
