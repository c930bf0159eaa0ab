package mirror

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/unixsocket"
	"github.com/pitcrew/pitcrew/internal/mirror/scripts"
)

// A job can write anything to its worker's socket. These limits keep what it does there from slowing other jobs.
const (
	maxConnections = 32
	maxHeaderBytes = 16 << 10
	headerTimeout  = 10 * time.Second
)

// writeBuffer lets the relay take a download in large pieces.
const writeBuffer = 1 << 20

// listen puts a socket that any user may use in a folder, in place of any that is there.
func listen(dir string) (net.Listener, error) {
	path := filepath.Join(dir, scripts.Socket)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := unixsocket.Listen(path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o666); err != nil {
		listener.Close()
		return nil, err
	}
	return limitedListener{listener, make(chan struct{}, maxConnections)}, nil
}

func newServer(life context.Context, handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       headerTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		BaseContext:       func(net.Listener) context.Context { return life },
		ErrorLog:          log.New(io.Discard, "", 0), // a job must not fill the log
	}
}

// A limitedListener closes a connection that is over the limit at once, so that the relay goes to GitHub and does not wait.
type limitedListener struct {
	net.Listener
	open chan struct{}
}

func (l limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		select {
		case l.open <- struct{}{}:
			_ = conn.(*net.UnixConn).SetWriteBuffer(writeBuffer) // the system may give less
			return countedConn{conn, sync.OnceFunc(func() { <-l.open })}, nil
		default:
			conn.Close()
		}
	}
}

type countedConn struct {
	net.Conn
	release func()
}

func (c countedConn) Close() error {
	c.release()
	return c.Conn.Close()
}
