package faketart

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// OS is a guest's operating system, as "tart get" names it.
type OS string

// The guest systems.
const (
	MacOS OS = "darwin"
	Linux OS = "linux"
)

// Disk is how a VM's disk is stored.
type Disk string

// The kinds of disk, besides the raw one that the empty value stands for.
const (
	ASIF    Disk = "asif"    // a file that is smaller than its capacity
	Stacked Disk = "stacked" // an overlay on a pulled image, with no disk.img; after Tart 2.35.0
)

const (
	configFile = "config.json"
	stateFile  = "state.vzvmsave"
	socketFile = "control.sock"
	diskFolder = "disk" // the guest's files; disk.img is only a marker

	running   = "running"
	suspended = "suspended"
	stopped   = "stopped"
)

// config is a VM's config.json.
type config struct {
	OS        OS       `json:"os"`
	CPU       int      `json:"cpuCount"`
	MinCPU    int      `json:"cpuCountMin"`
	Memory    int64    `json:"memorySize"`
	MinMemory int64    `json:"memorySizeMin"`
	MAC       string   `json:"macAddress"`
	DiskGB    int      `json:"diskGB"`
	Disk      Disk     `json:"diskKind"`
	Agent     bool     `json:"agent"`
	Env       []string `json:"env"`
}

// save rewrites the file in place, because a new file would not carry the lock. The padding lets one write replace
// the whole text, so that no reader finds it empty.
func (c config) save(f *os.File) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(fmt.Appendf(nil, "%-*s", (len(data)/2048+2)*2048, data), 0)
	return err
}

func randomMAC() string {
	mac := net.HardwareAddr{0x7e, 0, 0, 0, 0, 0}
	rand.Read(mac[1:])
	return mac.String()
}

// vm is the folder of a VM or of a cached image.
type vm string

func (v vm) name() string            { return filepath.Base(string(v)) }
func (v vm) path(file string) string { return filepath.Join(string(v), file) }
func (v vm) pid() int                { return holder(v.path(configFile)) }
func (v vm) config() (config, error) { return readJSON[config](v.path(configFile)) }

func (v vm) has(file string) bool {
	_, err := os.Stat(v.path(file))
	return err == nil
}

func (v vm) complete() bool {
	isStacked := v.has("manifest.json") && v.has("overlay.asif")
	return v.has(configFile) && v.has("nvram.bin") && (v.has("disk.img") || isStacked)
}

// diskFiles returns the markers that stand for a disk.
func (c config) diskFiles() []string {
	if c.Disk == Stacked {
		return []string{"manifest.json", "overlay.asif"}
	}
	return []string{"disk.img"}
}

func (v vm) state() string {
	switch {
	case v.pid() != 0:
		return running
	case v.has(stateFile):
		return suspended
	}
	return stopped
}

// guestHome is the guest user's home folder.
func (v vm) guestHome(system OS) string {
	if system == Linux {
		return v.path(diskFolder + "/home/admin")
	}
	return v.path(diskFolder + "/Users/admin")
}

func (v vm) setConfig(c config) error {
	f, err := os.OpenFile(v.path(configFile), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(c.save(f), f.Close())
}

// awaitPowerOff waits until the processes of the last boot have gone. They outlive a killed run by a moment.
func (v vm) awaitPowerOff() {
	if lock, err := lockFolder(v.path(diskFolder)); err == nil {
		lock.Close()
	}
}
