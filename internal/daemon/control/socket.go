package control

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/unixsocket"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	socketName = "control.sock"
	// socketCheck is how often a manager looks whether its socket has been deleted.
	socketCheck = time.Second
	// socketWait is how long a command waits for a missing socket to be made again.
	socketWait = socketCheck * 3 / 2
)

// listen puts a socket in the directory, in place of any that is there.
//
// Closing the listener leaves the file. By then the directory's lock is free,
// and the name may already be the next manager's.
func listen(dir string) (net.Listener, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// A socket is born with the umask's mode, so it starts in a folder that nobody else can enter.
	private, err := os.MkdirTemp(dir, ".control")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)

	born := filepath.Join(private, socketName)
	listener, err := unixsocket.Listen(born)
	if err != nil {
		return nil, err
	}
	if err = os.Chmod(born, 0o600); err == nil {
		err = os.Rename(born, filepath.Join(dir, socketName))
	}
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

func socketMissing(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, socketName))
	return errors.Is(err, fs.ErrNotExist)
}

// awaitSocket connects to the manager. One that has stopped leaves its socket, so
// where there is none, a manager may be starting or may have had it deleted.
func awaitSocket(ctx context.Context, dir string) (net.Conn, error) {
	wait, cancel := context.WithTimeout(ctx, socketWait)
	defer cancel()
	for socketMissing(dir) && wait.Err() == nil {
		timing.Sleep(wait, socketWait/50)
	}
	return dial(context.WithoutCancel(ctx), dir) // a Unix socket connects or fails at once
}

func dial(ctx context.Context, dir string) (net.Conn, error) {
	return unixsocket.Dial(ctx, filepath.Join(dir, socketName))
}
