package web

import (
	"net"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	maxConnections = 128
	maxHeaderBytes = 64 << 10
	// clientTimeout is how long a client may take to send its request, and to read each piece of the answer.
	clientTimeout = 30 * time.Second
	writeChunk    = 32 << 10
)

// A boundedListener keeps stalled clients from taking the process's descriptors and memory. At the limit
// it closes the connection that has gone longest with no progress: were it to stop accepting, they
// could shut out a health check.
type boundedListener struct {
	net.Listener
	open *lru.Cache[*boundedConn, struct{}]
}

func newBoundedListener(listener net.Listener) boundedListener {
	evict := func(c *boundedConn, _ struct{}) { _ = c.Conn.Close() }
	open, _ := lru.NewWithEvict(maxConnections, evict) // fails only for a size below 1
	return boundedListener{listener, open}
}

func (l boundedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &boundedConn{conn, l.open}
	l.open.Add(c, struct{}{})
	return c, nil
}

type boundedConn struct {
	net.Conn
	open *lru.Cache[*boundedConn, struct{}]
}

// Write sets a deadline for each piece, so that a long log can take as long as it needs.
func (c *boundedConn) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, writeChunk) {
		if err := c.SetWriteDeadline(time.Now().Add(clientTimeout)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
		c.open.Get(c) // makes it the last to be closed
	}
	return written, nil
}

func (c *boundedConn) Close() error {
	defer c.open.Remove(c)
	return c.Conn.Close()
}
