package faketart

import (
	"os"
	"syscall"
	"time"
)

func (c *call) stop() error {
	timeout := c.flags.Uint("timeout", 30, "")
	v, _, err := c.named()
	if err != nil {
		return err
	}
	pid := v.pid()
	switch {
	case pid == 0 && v.has(stateFile):
		return os.Remove(v.path(stateFile))
	case pid == 0:
		return notRunning(v.name())
	}
	_ = syscall.Kill(pid, syscall.SIGINT) // it may just have ended
	for deadline := time.Now().Add(time.Duration(*timeout) * time.Second); time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		if v.pid() != pid {
			return nil
		}
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
	return nil
}

func (c *call) suspend() error {
	v, _, err := c.named()
	if err != nil {
		return err
	}
	pid := v.pid()
	if pid == 0 {
		return notRunning(notRunning(v.name()).Error())
	}
	return syscall.Kill(pid, syscall.SIGUSR1)
}

func (c *call) delete() error {
	names, err := c.parse("name...")
	if err != nil {
		return err
	}
	for _, name := range names {
		v := c.local(name)
		ref, isRemote := parseRemote(name)
		if isRemote {
			v = c.cached(ref)
		}
		switch {
		case !v.has(configFile), !isRemote && v.name() != name:
			return missing(name)
		case v.pid() == 0:
		case c.Faults[DeleteSaysRunning] || c.before(2, 27):
			return exit(1, `VM "%s" is running`, name)
		default:
			return missing(name)
		}
		v.awaitPowerOff()
		if err := os.RemoveAll(string(v)); err != nil {
			return err
		}
	}
	return nil
}
