package control

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	socketName = "control.sock"
	// maxAddress is the longest path in a socket's address on macOS. Linux allows a few bytes more.
	maxAddress = 103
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

	listener, err := viaShortPath(private, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	born := filepath.Join(private, socketName)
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
	return viaShortPath(dir, func(path string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	})
}

// viaShortPath calls use with a path to the socket in dir that fits in an
// address. If dir is too long, the path goes through a link that lasts for the call.
func viaShortPath[T any](dir string, use func(path string) (T, error)) (none T, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return none, err
	}
	if path := filepath.Join(dir, socketName); len(path) <= maxAddress {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "pitcrew") // TMPDIR may be too long as well
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(short)
	link := filepath.Join(short, "state")
	if err := os.Symlink(dir, link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, socketName))
}
