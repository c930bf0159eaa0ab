package config

import (
	"regexp"
	"slices"
)

var secretName = regexp.MustCompile(`(?i)(^|_)(\w*token|\w*secret|key|apikey|pass|password|passwd|passphrase|credential)s?($|_)`)

// HoldsSecrets reports whether the profile's jobs get what may be a secret: a file
// or variable of the host, or a variable that is named like one.
func (p Profile) HoldsSecrets() bool {
	hasFolders := len(p.Docker.Mounts) > 0 || len(p.Tart.Shares) > 0
	return hasFolders || slices.ContainsFunc(p.Env, func(e Entry[Value]) bool {
		return e.Value.File != "" || e.Value.Variable != "" || secretName.MatchString(e.Name)
	})
}

// A Source says where a secret is. At most one of Variable and File is set, and neither if there is none.
type Source struct {
	// Key is the key that names it.
	Key      string
	Variable Variable
	File     Path
}

// Named reports whether there is a secret.
func (s Source) Named() bool { return s.Variable != "" || s.File != "" }

func newSource(stem string, variable Variable, file Path) Source {
	if file != "" {
		return Source{Key: stem + "_file", File: file}
	}
	return Source{Key: stem + "_env", Variable: variable}
}

// ListenToken says where the token of listen is.
func (f File) ListenToken() Source {
	return newSource("listen_token", f.ListenTokenEnv, f.ListenTokenFile)
}

// Webhook says where the URL of alerts is.
func (f File) Webhook() Source {
	return newSource("alerts.url", f.Alerts.URLEnv, Path(f.Alerts.URLFile))
}

// HasLiterals reports whether the keys hold a [Value]'s text itself.
func (p Profile) HasLiterals() bool {
	return p.Docker.Proxy.HTTP.Literal != "" || p.Docker.Proxy.HTTPS.Literal != "" ||
		slices.ContainsFunc(p.Env, func(e Entry[Value]) bool { return e.Value.Literal != "" })
}
