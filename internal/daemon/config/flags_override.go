package config

import "slices"

// The keys that a flag may set over a file's.
const (
	ShutdownKey  = "shutdown"
	TokenFileKey = "github.token_file"
)

// Override sets [ShutdownKey] or [TokenFileKey] over what the file says.
func (d *Document) Override(flag Flag, dirs Dirs) {
	given := FromFlags("", []Flag{flag}, dirs)
	for _, f := range given.faults {
		d.refuseAt(f.position, f.key, f.problem)
	}
	at := position{flag: flag.Name}
	switch {
	case given.Shutdown != "":
		d.Shutdown = given.Shutdown
		d.positions[ShutdownKey] = at
	case len(given.GitHub) > 0 && given.GitHub[0].TokenFile != "":
		d.replaceToken(given.GitHub[0].TokenFile, at)
	}
}

// replaceToken replaces the config's only token with a file. It refuses a config with
// several tokens, because the file's token could then be sent to the wrong host.
func (d *Document) replaceToken(file Path, at position) {
	tokens := d.Clone().Sites().Tokens()
	switch {
	case len(tokens) > 1:
		d.refuseAt(at, TokenFileKey, "replaces one token, but the config has several: give each a token_file in the config")
		return
	case len(tokens) == 0:
		d.refuseAt(at, TokenFileKey, "replaces a token, but no scope in the config uses a token: leave it out")
		return
	}
	if len(d.GitHub) == 0 {
		d.GitHub = List[GitHub]{{}}
	}
	replace := func(key string, entries []GitHub, top bool) {
		for i := range entries {
			e := &entries[i]
			usesDefaultToken := top && e.credentialCount() == 0
			namesToken := e.App == nil && e.credentialCount() == 1
			if usesDefaultToken || namesToken {
				e.TokenEnv = ""
				e.TokenCommand = Command{}
				e.TokenFile = file
				d.positions[itemKey(key, i, len(entries))+".token_file"] = at
			}
		}
	}
	replace("github", d.GitHub, true)
	for _, p := range d.Profiles {
		replace(ProfileKey(p.Name)+".github", p.Value.GitHub, false)
	}
}

// Tokens returns each source of a token once, with no Key. Apps have none.
func (s Sites) Tokens() (all []Credential) {
	seen := map[Credential]bool{}
	for _, site := range slices.Concat(s.Top, slices.Concat(s.ByProfile...)) {
		if c := site.Credential; c.App == (App{}) {
			c.Key = ""
			if !seen[c] {
				seen[c] = true
				all = append(all, c)
			}
		}
	}
	return all
}
