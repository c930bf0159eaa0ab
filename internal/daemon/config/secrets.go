package config

import (
	"regexp"
	"slices"
)

var secretName = regexp.MustCompile(`(?i)(^|_)(\w*token|\w*secret|key|apikey|pass|password|passwd|passphrase|credential)s?($|_)`)

// HoldsSecrets reports whether the profile's jobs get what may be a secret: a file
// or variable of the host, or a variable that is named like one.
func (p Profile) HoldsSecrets() bool {
	return len(p.Docker.Mounts) > 0 || slices.ContainsFunc(p.Env, func(e Entry[Value]) bool {
		return e.Value.File != "" || e.Value.Variable != "" || secretName.MatchString(e.Name)
	})
}
