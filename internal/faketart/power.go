package faketart

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

// PowerOff ends every VM on the host, in whatever home, and waits until their processes have gone.
func (h Host) PowerOff() error {
	for {
		marks, err := os.ReadDir(h.path("alive"))
		alive := false
		for _, mark := range marks {
			// SIGTERM ends a run at once, and has a machine kill its guest first.
			if pid := holder(h.path("alive", mark.Name())); pid != 0 {
				alive = true
				_ = syscall.Kill(pid, syscall.SIGTERM) // it may just have ended
			}
		}
		if !alive {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// plugIn lets PowerOff find this process, even if its VM's folder is replaced, until the file is closed.
func (h Host) plugIn() (*os.File, error) { return hold(h.path("alive", strconv.Itoa(os.Getpid()))) }
