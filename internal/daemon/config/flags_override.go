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
		d.refuseAt(f.place, f.key, f.problem)
	}
	switch at := (place{flag: flag.Name}); {
	case given.Shutdown != "":
		d.Shutdown, d.places[ShutdownKey] = given.Shutdown, at
	case len(given.GitHub) > 0 && given.GitHub[0].TokenFile != "":
		d.replaceToken(given.GitHub[0].TokenFile, at)
	}
}

// replaceToken has a file stand in for the config's one token. Were there
// several, the file's could be sent to a host that it is not for.
func (d *Document) replaceToken(file Path, at place) {
	tokens := d.Clone().Sites().Tokens()
	switch {
	case len(tokens) > 1:
		d.refuseAt(at, TokenFileKey, "stands in for one token, and the config has several: give each a token_file in the config")
		return
	case len(tokens) == 0:
		d.refuseAt(at, TokenFileKey, "stands in for a token, and no scope of the config signs in with one: leave it out")
		return
	}
	if len(d.GitHub) == 0 {
		d.GitHub = List[GitHub]{{}}
	}
	replace := func(key string, entries []GitHub, top bool) {
		for i := range entries {
			if e := &entries[i]; e.App == nil && (e.credentials() == 1 || top && e.credentials() == 0) {
				e.TokenEnv, e.TokenCommand, e.TokenFile = "", Command{}, file
				d.places[item(key, i, len(entries))+".token_file"] = at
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
	for _, site := range slices.Concat(s.Top, slices.Concat(s.ByProfile...)) {
		if c := site.Credential; c.App == (App{}) {
			if c.Key = ""; !slices.Contains(all, c) {
				all = append(all, c)
			}
		}
	}
	return all
}
