package faketart

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func (c *call) clone() error {
	c.registryFlags()
	if !c.before(2, 28, 5) {
		c.flags.Uint("prune-limit", 100, "")
	}
	args, err := c.parse("source-name", "new-name")
	if err != nil {
		return err
	}
	if strings.Contains(args[1], "/") {
		return c.usage("<new-name> should be a local name")
	}
	// Tart accepts these names, and what it then destroys is not worth imitating.
	if slices.Contains([]string{"", ".", ".."}, args[1]) {
		return exit(70, "faketart: a clone named %q would replace a folder of Tart's own", args[1])
	}
	source, cfg, err := c.source(args[0])
	if err != nil {
		return err
	}
	lock, err := lockFolder(c.home)
	if err != nil {
		return err
	}
	defer lock.Close()
	if source.state() != suspended && slices.ContainsFunc(c.locals(), hasMAC(cfg.MAC)) {
		cfg.MAC = randomMAC()
	}
	err = c.place(c.local(args[1]), func(v vm) error {
		files := []string{source.path(diskFolder), source.path("nvram.bin")}
		for _, marker := range cfg.diskFiles() {
			files = append(files, source.path(marker))
		}
		if source.has(stateFile) {
			files = append(files, source.path(stateFile))
		}
		// os.CopyFS would lose modes and refuse FIFOs.
		cp := exec.Command("/bin/cp", slices.Concat([]string{"-a"}, files, []string{string(v)})...)
		cp.Stderr = os.Stderr
		return errors.Join(cp.Run(), v.setConfig(cfg))
	})
	if err == nil && c.Faults[FailedPrune] {
		return exit(1, `Error: Error Domain=NSCocoaErrorDomain Code=513 "The cache couldn't be removed."`)
	}
	return err
}

func hasMAC(mac string) func(vm) bool {
	return func(v vm) bool {
		cfg, err := v.config()
		return err == nil && cfg.MAC == mac
	}
}

// source opens a local VM or an image, which it pulls only if the cache lacks it.
func (c *call) source(name string) (vm, config, error) {
	ref, ok := parseRemote(name)
	if !ok {
		return c.open(name)
	}
	v := c.cached(ref)
	if !v.complete() {
		if err := c.fetch(ref); err != nil {
			return "", config{}, err
		}
	}
	cfg, err := v.config()
	return v, cfg, err
}

// place builds a VM in tmp and moves it to target, replacing whatever is there.
func (c *call) place(target vm, build func(vm) error) error {
	dir, err := os.MkdirTemp(filepath.Join(c.home, "tmp"), "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := build(vm(dir)); err != nil {
		return err
	}
	path := string(target)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(path), os.Rename(dir, path))
}
