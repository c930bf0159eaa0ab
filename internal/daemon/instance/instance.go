// Package instance names a manager after its host.
package instance

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
)

// Auto is the value of the instance key that stands for the host's name.
const Auto = "auto"

// hostname is read once. A host's name can change with its network, and a new instance replaces every scale set.
var hostname = sync.OnceValue(func() string {
	name, _ := os.Hostname() // no name gives an instance too, and a warning
	return name
})

// IsAuto reports whether a config's instance stands for the host's name.
func IsAuto(configured string) bool { return strings.EqualFold(configured, Auto) }

// OfHost returns the instance that this host's name gives.
func OfHost() string { return fromHostname(hostname()) }

// Resolve returns the instance that a config's value means on this host.
func Resolve(configured string) string {
	if IsAuto(configured) {
		return OfHost()
	}
	return configured
}

// Warnings says why this host's name makes a poor instance, if the config takes it.
func Warnings(configured string) []string {
	if !IsAuto(configured) {
		return nil
	}
	return hostnameWarnings(hostname())
}

var (
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
	// containerID matches the name that Docker and Podman give a container that has none of its own.
	containerID = regexp.MustCompile(`^[0-9a-f]{12}$`)
)

// fromHostname returns a valid instance for a host's name. Where much of the name
// is lost, a hash of it keeps hosts apart.
func fromHostname(hostname string) string {
	const longest = 32
	name, _, _ := strings.Cut(strings.ToLower(hostname), ".")
	if strings.Trim(name, "0123456789") == "" { // an address
		name = strings.ToLower(hostname)
	}
	kept := strings.Trim(notInName.ReplaceAllString(name, "-"), "-")
	if kept != "" && len(kept) <= longest && !strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
		return kept
	}
	sum := sha256.Sum256([]byte(hostname))
	return strings.TrimLeft(fmt.Sprintf("%.*s-%x", longest, kept, sum[:3]), "-")
}

func hostnameWarnings(hostname string) []string {
	name := fromHostname(hostname)
	switch {
	case hostname == "", name == "localhost", name == "none":
		return []string{"instance: auto gives " + name + ", because this host has no name of its own. " +
			"Other such hosts would compete for the same scale sets: name the host, or set instance to a name"}
	case containerID.MatchString(hostname):
		return []string{"instance: auto gives " + name + ", which looks like a container's id. " +
			"Each new container would replace the scale sets: give the container a hostname or the host's network, or set instance to a name"}
	}
	return nil
}
