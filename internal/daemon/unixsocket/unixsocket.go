// Package unixsocket opens Unix sockets at paths of any length.
package unixsocket

import (
	"context"
	"net"
	"os"
	"path/filepath"
)

// maxAddress is the longest path in a socket's address on macOS. Linux allows a few bytes more.
const maxAddress = 103

// Listen makes a socket. Closing the listener leaves the file.
func Listen(path string) (net.Listener, error) {
	listener, err := viaShortPath(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

// Dial connects to a socket.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	return viaShortPath(path, func(short string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", short)
	})
}

// viaShortPath calls use with a path to the same file that fits in an
// address. If the path is too long, that goes through a link that lasts for the call.
func viaShortPath[T any](path string, use func(short string) (T, error)) (none T, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return none, err
	}
	if len(path) <= maxAddress {
		return use(path)
	}
	temp, err := os.MkdirTemp("/tmp", "pitcrew") // TMPDIR may be too long as well
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(temp)
	link := filepath.Join(temp, "dir")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
