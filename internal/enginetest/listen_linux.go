package enginetest

import (
	"net"
	"os"
	"runtime"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Listen opens a TCP address in the engine's network namespace, so that the
// test can serve the engine, and its containers on the host network.
func (e *Engine) Listen(address string) net.Listener {
	e.tb.Helper()
	namespace, err := os.Open(e.NetworkNamespace())
	require.NoError(e.tb, err)
	defer namespace.Close()
	var listener net.Listener
	failure := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with this goroutine
		err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			listener, err = net.Listen("tcp4", address)
		}
		failure <- err
	}()
	require.NoError(e.tb, <-failure)
	e.tb.Cleanup(func() { _ = listener.Close() }) // a server may have closed it
	return listener
}
