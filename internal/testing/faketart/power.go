package faketart

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
)

// PowerOff ends every VM on the host, in whatever home, and waits until their processes have gone.
func (h Host) PowerOff() error {
	mains, err := os.Open(h.path("alive"))
	if err != nil {
		return err
	}
	defer mains.Close()
	for {
		if err := syscall.Flock(int(mains.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		marks, err := os.ReadDir(mains.Name())
		if err != nil {
			return err
		}
		for _, mark := range marks {
			if pid := holder(h.path("alive", mark.Name())); pid != 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may just have ended
			}
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// plugIn has PowerOff kill this process while mark is open, even if its VM's folder is replaced, and wait for every
// process that has mains open.
func (h Host) plugIn() (mark, mains *os.File, err error) {
	mark, err = hold(h.path("alive", strconv.Itoa(os.Getpid())))
	if err != nil {
		return nil, nil, err
	}
	mains, err = os.Open(h.path("alive"))
	if err != nil {
		return nil, nil, errors.Join(err, mark.Close())
	}
	return mark, mains, syscall.Flock(int(mains.Fd()), syscall.LOCK_SH)
}
