package doctor

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
)

const fixConfig = "correct the config, or give doctor the environment that the manager has"

// NewSetup reads what a valid config names. Unlike a manager, it goes on past
// each part that cannot be had, so that one fault hides no other.
func NewSetup(env assemble.Environment, parts *assemble.Parts) Setup {
	known := refetch(parts)
	checked := parts.Setup
	s := Setup{
		Known:       known,
		StateDir:    checked.StateDir,
		Instance:    checked.Instance,
		LockDir:     string(checked.Doc.Admission.LockDir),
		Budget:      checked.Budget,
		AutoBudget:  checked.AutoBudget,
		MinFreeDisk: checked.MinFreeDisk,
	}
	s.addFault(Config, parts.ReadHostSecrets())

	siteIndex := map[config.Site]int{}
	for i, sites := range checked.Doc.Expand(checked.Doc.Sites(), checked.Repositories()) {
		entry := checked.Doc.Profiles[i]
		p, err := newProfile(env, parts, entry.Name, entry.Value)
		s.addFault(Config, err)
		s.Profiles = append(s.Profiles, p)

		for _, site := range sites {
			if _, wildcard := site.URL.Owner(); wildcard { // refetch has said why it stands for nothing
				continue
			}
			if _, ok := siteIndex[site]; !ok {
				client, err := parts.Client(site)
				s.addFault(Credentials, err)
				siteIndex[site] = len(s.Sites)
				s.Sites = append(s.Sites, Site{URL: string(site.URL), AllowPublic: site.AllowPublic, Client: client})
			}
			served := &s.Sites[siteIndex[site]]
			served.Specs = append(served.Specs, p.Spec())
			if entry.Value.HoldsSecrets() {
				served.SecretHolders = append(served.SecretHolders, entry.Name)
			}
		}
	}
	return s
}

// addFault records an error of the config, if it is not nil.
func (s *Setup) addFault(check Check, err error) {
	if err != nil {
		s.Known = append(s.Known, FromError(check, Fault, err, fixConfig)...)
	}
}

// newProfile returns a profile with its backend, or with none and the reason.
func newProfile(env assemble.Environment, parts *assemble.Parts, name string, keys config.Profile) (Profile, error) {
	location := env.LocationOf(keys)
	p := Profile{Profile: keys.Profile(name), Location: location.String()}
	b, err := parts.Backend(name, keys)
	// With no state directory, images would get an owner that no manager has.
	_, stateDirErr := env.StateDir(parts.Setup.Doc.StateDir)
	if location.Kind == config.OnDocker && stateDirErr == nil {
		workers, workersErr := parts.Backend(name, trialKeys(keys))
		err = cmp.Or(err, workersErr)
		p.Trial = &Trial{
			Images:        b,
			Built:         keys.Build.Dockerfile != "",
			PooledDevices: len(keys.Docker.DevicePool)+len(keys.Docker.GPUs) > 0,
			DockerInJobs:  keys.DockerInJobs,
		}
		p.Trial.Workers, _ = workers.(TrialBackend) // the Docker backend is one
	}
	if err == nil {
		p.Backend, _ = b.(Surveyor) // each of the command's backends is one
	}
	return p, err
}

// trialKeys returns the keys of a worker that takes nothing from a manager's workers, and leaves no volume behind.
func trialKeys(keys config.Profile) config.Profile {
	keys.Caches = nil
	keys.Docker.Sidecar.Cache = 0
	keys.Docker.DevicePool = nil
	keys.Docker.GPUs = nil
	keys.Build = config.Build{}
	return keys
}

// refetch brings a config's feeds up to date, as a manager would, and reports those that it cannot.
func refetch(parts *assemble.Parts) []Finding {
	var findings []Finding
	feeds, err := parts.Feeds()
	if err != nil {
		findings = FromError(Credentials, Fault, err, fixConfig)
	}
	for _, result := range feed.FetchAll(context.Background(), feeds) {
		findings = append(findings, useFetched(parts, result)...)
	}
	return findings
}

func useFetched(parts *assemble.Parts, result feed.Result) []Finding {
	verdict := Fault
	if parts.Setup.Fetched.Has(result.Feed) { // its last good copy serves meanwhile
		verdict = Warning
	}
	if result.Err != nil {
		err := fmt.Errorf("%s cannot be fetched: %w", result.Name, result.Err)
		return FromError(Config, verdict, err, "check the url, the credential and this host's network")
	}
	if err := parts.UseFetched(result); err != nil {
		return FromError(Config, verdict, err, "correct "+result.Name)
	}
	if result.Wildcard != "" && result.Text == "" {
		return []Finding{{
			Check: Scope, Verdict: Fault, Detail: result.Name + " matches no repository",
			Remedy: "check the owner's name, and that the credential may administer a private repository of theirs",
		}}
	}
	return nil
}
