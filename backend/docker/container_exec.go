package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/timing"
)

// exec runs a command in a container, with a request's streams and terminal, and returns its exit status.
func (e *engine) exec(ctx context.Context, w *worker, options container.ExecOptions, streams backend.ShellRequest) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options.Tty = streams.Terminal != nil
	options.AttachStdin = streams.Stdin != nil
	options.AttachStdout = true
	options.AttachStderr = true
	created, err := e.api.ContainerExecCreate(ctx, w.id, options)
	if err != nil {
		return 0, e.explainWorker("enter", w.name, err)
	}
	conn, err := e.api.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{Tty: options.Tty})
	if err != nil {
		return 0, e.explainWorker("enter", w.name, err)
	}
	context.AfterFunc(ctx, conn.Close)
	if streams.Terminal != nil {
		go e.followResizes(ctx, created.ID, *streams.Terminal)
	}

	err = copyStreams(conn, streams)
	switch {
	case ctx.Err() != nil:
		return 0, fmt.Errorf("run a command in %s: %w", w.name, ctx.Err())
	case err != nil:
		return 0, fmt.Errorf("copy the output of a command in %s: %w", w.name, err)
	}
	return e.execStatus(ctx, w, created.ID)
}

// copyStreams returns at the end of a command's output.
func copyStreams(conn types.HijackedResponse, streams backend.ShellRequest) error {
	if streams.Stdin != nil {
		go func() {
			// The command need not read all of its input.
			_, _ = io.Copy(conn.Conn, streams.Stdin)
			_ = conn.CloseWrite()
		}()
	}
	var err error
	if streams.Terminal != nil {
		_, err = io.Copy(streams.Stdout, conn.Reader)
	} else {
		_, err = stdcopy.StdCopy(streams.Stdout, streams.Stderr, conn.Reader)
	}
	// The engine resets a connection that it closes with input unread.
	if errors.Is(err, syscall.ECONNRESET) {
		return nil
	}
	return err
}

// followResizes keeps a command's terminal at the size of the operator's, until ctx ends.
func (e *engine) followResizes(ctx context.Context, execID string, t backend.Terminal) {
	size := t.Size
	for {
		// This fails if the command has ended.
		_ = e.api.ContainerExecResize(ctx, execID, container.ResizeOptions{Height: uint(size.Rows), Width: uint(size.Columns)})
		select {
		case size = <-t.Resized:
		case <-ctx.Done():
			return
		}
	}
}

// execStatus returns the exit status of a command whose output has ended. The engine may take a moment to record it.
func (e *engine) execStatus(ctx context.Context, w *worker, execID string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	for {
		found, err := e.api.ContainerExecInspect(ctx, execID)
		if err != nil {
			return 0, e.explainWorker("read the exit status of a command in", w.name, err)
		}
		if !found.Running {
			return found.ExitCode, nil
		}
		if !timing.Sleep(ctx, 50*time.Millisecond) {
			return 0, fmt.Errorf("lost the connection to a command in %s, which is still running", w.name)
		}
	}
}
