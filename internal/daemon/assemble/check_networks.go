package assemble

import (
	"fmt"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/profile/allow"
)

// NetworkWarnings names each profile that will fail because it cannot be confined, or whose allow
// has no effect. Neither is a fault of the file: a manager must still serve the other profiles.
func NetworkWarnings(profiles config.Named[config.Profile]) (warnings []string) {
	const fails = "profile %s will fail, because %s: set `allow: everything` in it, or %s"
	for _, entry := range profiles {
		p := entry.Value
		list, _ := allow.Parse(p.Allow) // it has been checked
		ownNetwork := p.Docker.Network != "" || p.Swarm.Network != ""
		switch {
		case ownNetwork && len(list.Entries) > 0:
			warnings = append(warnings, fmt.Sprintf("profile %s names its own network, so its allow has no effect: remove one of the two", entry.Name))
		case ownNetwork || list.Everything:
		case p.Backend == config.OnSwarm:
			warnings = append(warnings, fmt.Sprintf(fails, entry.Name, "a swarm cannot confine jobs to the public internet", "name a network in swarm.network"))
		case p.Docker.Sidecar.Privileged:
			warnings = append(warnings, fmt.Sprintf(fails, entry.Name, "a privileged sidecar cannot be confined to the public internet", "remove docker.sidecar.privileged"))
		}
	}
	return warnings
}
