package standin

import (
	"fmt"
	"os/exec"
)

// Firewall describes an image for docker.firewall_image, with this host's nft.
// It is for private engines only: on any other it would load rules into a real firewall.
func Firewall() (Options, error) {
	nft, err := exec.LookPath("nft")
	if err != nil {
		return Options{}, fmt.Errorf("install nftables: %w", err)
	}
	return Options{Programs: map[string]string{"/usr/sbin/nft": nft}}, nil
}
