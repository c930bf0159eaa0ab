package faketart

import (
	"net/netip"
	"os/exec"
	"strings"
)

// startSoftnet fails as Tart does if softnet is not in PATH, or ends at once. It filters nothing.
func startSoftnet(allowed string) error {
	program, err := exec.LookPath("softnet")
	if err != nil {
		return exit(1, `Error: InitializationFailed(why: "softnet not found in PATH")`)
	}
	ended := exit(1, `Error: RuntimeFailed(why: "Softnet process terminated prematurely")`)
	for text := range strings.FieldsFuncSeq(allowed, func(r rune) bool { return r == ',' }) {
		if addresses, err := netip.ParsePrefix(text); err != nil || !addresses.Addr().Is4() {
			return ended
		}
	}
	if exec.Command(program).Run() != nil {
		return ended
	}
	return nil
}
