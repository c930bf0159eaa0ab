package faketart

import "flag"

func (c *call) set() error {
	cpu := c.flags.Uint("cpu", 0, "")
	memory := c.flags.Uint("memory", 0, "")
	disk := c.flags.Uint("disk-size", 0, "")
	newMAC := c.flags.Bool("random-mac", false, "")
	c.flags.Bool("random-serial", false, "")
	v, cfg, err := c.named()
	if err != nil {
		return err
	}
	given := map[string]bool{}
	c.flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	if given["cpu"] {
		cfg.CPU = int(*cpu)
	}
	if given["memory"] {
		cfg.Memory = int64(*memory) << 20
	}
	if *newMAC {
		cfg.MAC = randomMAC()
	}
	switch {
	case cfg.CPU < cfg.MinCPU:
		return exit(1, "Error: LessThanMinimalResourcesError: VM should have %d CPU cores at minimum (requested %d)", cfg.MinCPU, cfg.CPU)
	case cfg.Memory < cfg.MinMemory:
		return exit(1, "Error: LessThanMinimalResourcesError: VM should have %d bytes of memory at minimum (requested %d)", cfg.MinMemory, cfg.Memory)
	}
	cfg.DiskGB = max(cfg.DiskGB, int(*disk))
	if err := v.setConfig(cfg); err != nil {
		return err
	}
	if given["disk-size"] && int(*disk) < cfg.DiskGB {
		return exit(1, "new disk size of %d GB should be larger than the current disk size of %d GB", *disk, cfg.DiskGB)
	}
	return nil
}
