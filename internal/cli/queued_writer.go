package cli

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	// outputPatience is how long a write waits for its reader, before it and later ones are queued.
	outputPatience = 250 * time.Millisecond
	// maxQueuedOutput is the most bytes that wait for a reader. Later writes are dropped.
	maxQueuedOutput = 1 << 20
	// flushTimeout is how long queued output may hold up an exit.
	flushTimeout = 2 * time.Second
)

// A queuedWriter keeps a stream that nobody reads, such as a full pipe or a stopped
// terminal, from stopping the process. It keeps each write whole, and in order.
type queuedWriter struct {
	stream io.Writer
	// dropped is told how many writes were lost, once the reader has caught up. It may write.
	dropped func(writes int)

	mu    sync.Mutex
	queue [][]byte
	size  int
	lost  int
	// emptied is nil while nothing is being written, and is closed when that is so again.
	emptied chan struct{}
	// behind reports that a write has waited in vain, so that others need not.
	behind bool
}

// Write never fails: there is nowhere to report a broken log.
func (w *queuedWriter) Write(p []byte) (int, error) {
	if emptied := w.enqueue(p); emptied != nil {
		select {
		case <-emptied:
		case <-time.After(outputPatience):
			w.mu.Lock()
			w.behind = w.emptied != nil
			w.mu.Unlock()
		}
	}
	return len(p), nil
}

// enqueue returns what the caller should wait for, or nil.
func (w *queuedWriter) enqueue(p []byte) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.size >= maxQueuedOutput {
		w.lost++
		return nil
	}
	w.queue = append(w.queue, bytes.Clone(p))
	w.size += len(p)
	if w.emptied == nil {
		w.emptied = make(chan struct{})
		go w.drain()
	}
	if w.behind {
		return nil
	}
	return w.emptied
}

func (w *queuedWriter) drain() {
	for {
		p, lost, more := w.next()
		switch {
		case !more:
			return
		case lost > 0:
			w.dropped(lost)
		default:
			_, _ = w.stream.Write(p)
		}
	}
}

// next returns the oldest write, or after the last of them the number that were lost.
func (w *queuedWriter) next() (p []byte, lost int, more bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queue) > 0 {
		p = w.queue[0]
		w.queue = w.queue[1:]
		w.size -= len(p)
		return p, 0, true
	}
	if w.lost > 0 {
		lost = w.lost
		w.lost = 0
		return nil, lost, true
	}
	close(w.emptied)
	w.emptied = nil
	w.queue = nil
	w.behind = false
	return nil, 0, false
}

// flush waits a little for what is queued.
func (w *queuedWriter) flush() {
	w.mu.Lock()
	emptied := w.emptied
	w.mu.Unlock()
	if emptied != nil {
		select {
		case <-emptied:
		case <-time.After(flushTimeout):
		}
	}
}
