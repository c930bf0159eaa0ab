package swarm

import (
	"context"
	"io"
	"time"

	"github.com/docker/docker/api/types/container"
)

// firstDataTimeout is how long a read of a log cannot be cancelled, unless data arrives sooner.
const firstDataTimeout = 2 * time.Second

// openLog starts a read of a task's log. The end of ctx cancels it only once data has arrived, or after firstDataTimeout.
//
// The manager node's dockerd panics if a read is cancelled while it encodes the request for the
// task's node: https://github.com/moby/moby/issues/47322. Data shows that the request has been sent.
func (c *cluster) openLog(ctx context.Context, taskID string, options container.LogsOptions) (io.ReadCloser, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	request, cancel := context.WithCancel(context.WithoutCancel(ctx))
	opening, opened := context.WithTimeout(request, firstDataTimeout)
	stop := context.AfterFunc(ctx, func() {
		<-opening.Done()
		cancel()
	})
	release := func() {
		stop()
		opened()
		cancel()
	}
	body, err := c.api.TaskLogs(request, taskID, options)
	if err != nil {
		release()
		return nil, err
	}
	return &logStream{body: body, opened: opened, release: release}, nil
}

// A logStream is the body of a log's response.
type logStream struct {
	body    io.ReadCloser
	opened  func() // lets the read be cancelled
	release func()
}

func (s *logStream) Read(p []byte) (int, error) {
	defer s.opened()
	return s.body.Read(p)
}

func (s *logStream) Close() error {
	defer s.release()
	return s.body.Close()
}
