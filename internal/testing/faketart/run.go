package faketart

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// boot is one life of a VM.
type boot struct {
	*call
	vm          vm
	config      config
	suspendable bool
	shares      bool
}

func (c *call) run() error {
	b, err := c.parseRun()
	if err != nil {
		return err
	}
	plug, mains, err := c.host.plugIn()
	if err != nil {
		return err
	}
	defer plug.Close()
	defer mains.Close()
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGUSR1, syscall.SIGUSR2)
	lock, err := b.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if b.config.OS == MacOS {
		mark, err := c.host.countRunning()
		if err != nil {
			return err
		}
		defer mark.Close()
		slot, err := b.takeSlot()
		if err != nil {
			time.Sleep(c.BootTime)
			return err
		}
		defer slot.Close()
	}
	resumed, err := b.start()
	if err != nil {
		time.Sleep(c.BootTime)
		return err
	}
	return b.live(resumed, mains, signals)
}

func (c *call) parseRun() (*boot, error) {
	b := &boot{call: c}
	for _, name := range []string{"no-graphics", "no-audio", "no-clipboard", "nested"} {
		c.flags.Bool(name, false, "")
	}
	c.flags.String("root-disk-opts", "", "")
	c.flags.BoolVar(&b.suspendable, "suspendable", false, "")
	c.flags.Func("dir", "", func(string) error { b.shares = true; return nil })
	softnet := c.flags.Bool("net-softnet", false, "")
	allowed := c.flags.String("net-softnet-allow", "", "")
	hostOnly := c.flags.Bool("net-host", false, "")
	bridged := c.flags.String("net-bridged", "", "")
	args, err := c.parse("name")
	if err != nil {
		return nil, err
	}
	if (*softnet && *hostOnly) || (*bridged != "" && (*softnet || *hostOnly)) {
		return nil, c.usage("--net-bridged, --net-softnet and --net-host are mutually exclusive")
	}
	if *softnet {
		if err := startSoftnet(*allowed); err != nil {
			return nil, err
		}
	}
	b.vm, b.config, err = c.open(args[0])
	if err != nil {
		return nil, exit(1, "Error: %v", err)
	}
	if b.suspendable && b.config.OS != MacOS {
		return nil, c.usage("You can only suspend macOS VMs")
	}
	return b, nil
}

// lock makes the VM show as running. From then on this process must not open its config.json again.
func (b *boot) lock() (*os.File, error) {
	home, err := lockFolder(b.home)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	lock, err := hold(b.vm.path(configFile))
	if errors.Is(err, errHeld) {
		return nil, exit(2, `VM "%s" is already running!`, b.vm.name())
	}
	if err != nil || !slices.ContainsFunc(b.othersRunning(), hasMAC(b.config.MAC)) {
		return lock, err
	}
	fmt.Println("There is already a running VM with the same MAC address!")
	fmt.Println("Resetting VM to assign a new MAC address...")
	b.config.MAC = randomMAC()
	return lock, errors.Join(b.config.save(lock), os.RemoveAll(b.vm.path(stateFile)))
}

func (b *boot) othersRunning() []vm {
	return slices.DeleteFunc(b.locals(), func(v vm) bool { return v == b.vm || v.pid() == 0 })
}

// countRunning records how many macOS VMs now run. This one counts until the file is closed.
func (h Host) countRunning() (*os.File, error) {
	self := strconv.Itoa(os.Getpid())
	mark, err := hold(h.path("running", self))
	if err != nil {
		return nil, err
	}
	marks, err := os.ReadDir(h.path("running"))
	marks = slices.DeleteFunc(marks, func(m os.DirEntry) bool {
		return m.Name() != self && holder(h.path("running", m.Name())) == 0
	})
	return mark, errors.Join(err, appendLog(h.path("running.log"), len(marks)))
}

func (b *boot) takeSlot() (*os.File, error) {
	if !b.Faults[LeakedSlots] {
		for _, name := range []string{"slot-1", "slot-2"} {
			if slot, err := hold(b.host.path(name)); !errors.Is(err, errHeld) {
				return slot, err
			}
		}
	}
	if b.before(2, 18, 1) {
		return nil, exit(1, `Error: Error Domain=VZErrorDomain Code=6 "The maximum supported number of active virtual machines has been reached."`)
	}
	var names []string
	for _, v := range b.othersRunning() {
		names = append(names, v.name())
	}
	if len(names) == 0 {
		return nil, exit(1, "The number of VMs exceeds the system limit")
	}
	return nil, exit(1, "The number of VMs exceeds the system limit (other running VMs: %s)", strings.Join(names, ", "))
}

// start restores the saved state, if there is one. That state is the MAC address at the time of the save.
func (b *boot) start() (resumed bool, err error) {
	if b.Faults[LockedKeychain] {
		return false, exit(1, `Error: Error Domain=VZErrorDomain Code=-9 "The virtual machine encountered a security error." `+
			`UserInfo={NSUnderlyingError=SecKeyCreateRandomKey_ios failed: Interaction is not allowed with the Security Server.}`)
	}
	if !b.vm.has(stateFile) {
		return false, nil
	}
	b.suspendable = true
	fmt.Println("restoring VM state from a snapshot...")
	if mac, err := readJSON[string](b.vm.path(stateFile)); err != nil || mac != b.config.MAC || b.Faults[FailedRestore] {
		return false, exit(1, `Error: Error Domain=VZErrorDomain Code=12 "The virtual machine failed to restore with error “invalid argument”."`)
	}
	fmt.Println("resuming VM...")
	return true, os.Remove(b.vm.path(stateFile))
}

// live runs the machine until the guest or a signal ends it.
func (b *boot) live(resumed bool, mains *os.File, signals <-chan os.Signal) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	plan, err := json.Marshal(machine{VM: b.vm, Config: b.config, Resumed: resumed})
	if err != nil {
		return err
	}
	disk, err := lockFolder(b.vm.path(diskFolder))
	if err != nil {
		return err
	}
	defer disk.Close()
	cmd := exec.Command(self, machineCommand, string(plan))
	cmd.ExtraFiles = []*os.File{mains, disk}
	cmd.Stderr = os.Stderr
	// In a session of its own, the machine survives a signal to this process's group for long enough to clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	power, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	off := make(chan struct{})
	var crash error
	go func() { crash = cmd.Wait(); close(off) }()
	defer func() { power.Close(); <-off }()

	for {
		select {
		case <-off:
			if crash != nil {
				fmt.Println(`guest has stopped the virtual machine due to error: Error Domain=VZErrorDomain Code=1 "The virtual machine stopped unexpectedly."`)
			} else {
				fmt.Println("guest has stopped the virtual machine")
			}
			return nil
		case sig := <-signals:
			switch {
			case sig == syscall.SIGINT && !b.Faults[IgnoredStop]:
				fmt.Println("Stopping VM...")
				return nil
			case sig == syscall.SIGUSR1:
				fmt.Println("pausing VM to take a snapshot...")
				fmt.Println("creating a snapshot...")
				power.Close()
				<-off
				return b.awaitSave(signals)
			case sig == syscall.SIGUSR2 && b.config.OS == Linux:
				power.Close()
			}
		}
	}
}

// awaitSave writes the saved state, unless the power is cut first.
func (b *boot) awaitSave(signals <-chan os.Signal) error {
	for saved := time.After(b.SaveTime); ; {
		select {
		case <-saved:
			return b.save()
		case sig := <-signals:
			if sig == syscall.SIGINT {
				fmt.Println("Stopping VM...")
				return nil
			}
		}
	}
}

func (b *boot) save() error {
	if !b.suspendable || b.shares || b.Faults[FailedSuspend] {
		fmt.Println(`Failed to suspend the VM: The virtual machine's configuration does not support saving.`)
		return exitError{code: 1}
	}
	if err := writeJSON(b.vm.path(stateFile), b.config.MAC); err != nil {
		return err
	}
	fmt.Println("snapshot created successfully! shutting down the VM...")
	return nil
}
