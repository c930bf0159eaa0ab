package dockerd

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownProcessGroup keeps Ctrl-C from a program, so that the engine is still there to be closed in order.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// inNetwork calls open on a thread in a network namespace. A socket stays in the namespace where it was made.
func inNetwork(path string, open func() error) error {
	namespace, err := os.Open(path)
	if err != nil {
		return err
	}
	defer namespace.Close()
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with this goroutine
		err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			err = open()
		}
		result <- err
	}()
	return <-result
}
