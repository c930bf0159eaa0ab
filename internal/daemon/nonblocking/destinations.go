package nonblocking

import (
	"bytes"
	"context"
	"io"
	"log/slog"
)

// Writer returns a writer whose writes go through the queue. They never fail: there is nowhere to report that.
func (q *Queue) Writer(stream io.Writer) io.Writer { return writer{q, stream} }

type writer struct {
	queue  *Queue
	stream io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	kept := bytes.Clone(p)
	w.queue.do(func() { _, _ = w.stream.Write(kept) })
	return len(p), nil
}

// Logger returns a logger whose records go through the queue.
func (q *Queue) Logger(logger *slog.Logger) *slog.Logger {
	return slog.New(handler{logger.Handler(), q})
}

type handler struct {
	slog.Handler
	queue *Queue
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	kept := record.Clone()
	h.queue.do(func() { _ = h.Handler.Handle(ctx, kept) }) // slog ignores the error too
	return nil
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.queue}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.queue}
}
