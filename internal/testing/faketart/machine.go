package faketart

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// machineCommand starts the child of "tart run" that is the guest's init and agent. Being a process of its own, it
// can end the guest even when run is killed: its stdin is the power cable.
const machineCommand = "--machine"

// machine is what run tells that child.
type machine struct {
	VM      vm
	Config  config
	Resumed bool
}

func (c *call) machine(plan string) error {
	var m machine
	if err := json.Unmarshal([]byte(plan), &m); err != nil {
		return err
	}
	// A socket's path is limited to about 100 bytes, so both ends name it from inside the folder.
	if err := errors.Join(adoptOrphans(), os.Chdir(string(m.VM))); err != nil {
		return err
	}
	// These are locks from run, which last as long as this process.
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)

	a := newAgent(c, m)
	defer a.killAll()
	shutdown := make(chan os.Signal, 1)
	signal.Notify(shutdown, syscall.SIGTERM)
	ended := make(chan error, 2)
	go func() {
		_, err := io.Copy(io.Discard, os.Stdin)
		ended <- err
	}()
	go func() {
		if err := c.bootGuest(m, a); err != nil {
			ended <- err
		}
	}()
	select {
	case <-shutdown:
		return nil
	case err := <-ended:
		return err
	}
}

func (c *call) bootGuest(m machine, a *agent) error {
	stale := c.Faults[StaleSocket] && m.VM.has(socketFile)
	tmp := filepath.Join(diskFolder, "tmp")
	if m.Config.OS == Linux {
		if err := os.RemoveAll(tmp); err != nil {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll(tmp, 0o755), os.RemoveAll(socketFile)); err != nil {
		return err
	}
	socket, err := net.Listen("unix", socketFile)
	if err != nil {
		return err
	}
	go a.listen(socket)
	if !m.Resumed {
		time.Sleep(c.BootTime)
	}
	switch {
	case c.Faults[Crash]:
		return exitError{code: 1}
	case c.Faults[NeverBoots]:
		return nil
	case !c.Faults[NoAddress]:
		err = c.host.lease(m.Config.MAC)
	}
	a.ready.Store(m.Config.Agent && !stale)
	return err
}

// environment is what a guest command starts with. The FAKETART variables are for the guest's tools.
func (m machine) environment(h Host) []string {
	return append([]string{
		"HOME=" + m.VM.guestHome(m.Config.OS),
		"TMPDIR=" + m.VM.path(diskFolder+"/tmp"),
		"PATH=" + h.tools(m.Config.OS),
		"USER=admin", "LOGNAME=admin",
		fmt.Sprint("FAKETART_MACHINE=", os.Getpid()),
		fmt.Sprint("FAKETART_CPUS=", m.Config.CPU),
		fmt.Sprint("FAKETART_MEMORY=", m.Config.Memory),
	}, m.Config.Env...)
}

// children returns the processes whose parent is this one.
func children() []int {
	entries, _ := os.ReadDir("/proc") // absent on macOS
	self := strconv.Itoa(os.Getpid())
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "stat")) // it may just have ended
		// The state and the parent follow the command's name, which is in brackets and may hold anything.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == self {
			pids = append(pids, pid)
		}
	}
	return pids
}
