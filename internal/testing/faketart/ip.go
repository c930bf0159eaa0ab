package faketart

import (
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"time"
)

// lease gives the MAC an address that outlasts the VM. It is a loopback one, so that dialling it reaches nobody else.
func (h Host) lease(mac string) error {
	return writeJSON(h.path("leases", mac), fmt.Sprintf("127.0.64.%d", 2+crc32.ChecksumIEEE([]byte(mac))%253))
}

func (c *call) ip() error {
	wait := c.flags.Uint("wait", 0, "")
	resolver := c.choice("resolver", "dhcp", "arp", "agent")
	v, cfg, err := c.named()
	if err != nil {
		return err
	}
	if *wait > math.MaxUint16 {
		return c.usage("The value '%d' is invalid for '--wait <wait>'", *wait)
	}
	if *resolver == "agent" && c.before(2, 28) {
		return c.usage("The value 'agent' is invalid for '--resolver <resolver>'")
	}
	if err := os.Chdir(string(v)); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Duration(*wait) * time.Second); ; time.Sleep(20 * time.Millisecond) {
		address, err := readJSON[string](c.host.path("leases", cfg.MAC))
		if err == nil && (*resolver != "agent" || agentAnswers()) {
			fmt.Println(address)
			return nil
		}
		if time.Now().After(deadline) {
			break
		}
	}
	if v.state() != running {
		return exit(1, "no IP address found, is your VM running?")
	}
	return exit(1, "no IP address found")
}
