package cli

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/pitcrew/pitcrew/internal/cli/doctor"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/github/access"
)

const mendConfig = "correct the config, or give doctor the environment that the manager has"

// doctorSetup reads what a valid config names. Unlike a manager it goes on past
// each part that cannot be had, so that one fault hides no other.
func (in *invocation) doctorSetup(checked setup, conns *connections) doctor.Setup {
	keys := newKeyring(in.Process)
	checked, known := refetch(checked, keys)
	s := doctor.Setup{
		Known: known, StateDir: checked.StateDir, Instance: checked.Instance, LockDir: string(checked.doc.Admission.LockDir),
		Budget: checked.Budget, AutoBudget: checked.AutoBudget, MinFreeDisk: checked.MinFreeDisk,
	}
	// part runs a piece of the assembly on a document of its own, and reports whether that has no fault.
	part := func(check doctor.Check, assemble func(assembler)) bool {
		a := assembler{keyring: keys, doc: checked.doc.Clone(), conns: conns}
		assemble(a)
		err := a.doc.Err()
		if err != nil {
			s.Known = append(s.Known, doctor.FromError(check, doctor.Fault, err, mendConfig)...)
		}
		return err == nil
	}

	sites := checked.doc.Sites()
	var hidden private
	_, noStateDir := in.stateDir(checked.doc.StateDir)
	part(doctor.Config, func(a assembler) {
		if noStateDir != nil {
			a.doc.Refuse("state_dir", noStateDir.Error())
		}
		hidden = a.findPrivate(checked.local, sites, checked.StateDir, a.outlets())
	})
	seen := map[config.Site]int{}
	for i, served := range checked.doc.Expand(sites, discovered(checked)) {
		entry := checked.doc.Profiles[i]
		p := doctor.Profile{Profile: entry.Value.Profile(entry.Name), Place: in.placeOf(entry.Value).public().String()}
		if !part(doctor.Config, func(a assembler) {
			a.private = hidden
			p.Backend, _ = a.backend(entry.Name, entry.Value).(doctor.Surveyor) // each of the command's backends is one
			if noStateDir == nil {                                              // or else images would get an owner that no manager has
				p.Trial = a.trial(entry.Name, entry.Value)
			}
		}) {
			p.Backend = nil
		}
		s.Profiles = append(s.Profiles, p)

		for _, site := range served {
			if _, wildcard := site.URL.Owner(); wildcard { // refetch has said why it stands for nothing
				continue
			}
			if _, ok := seen[site]; !ok {
				next := doctor.Site{URL: string(site.URL), AllowPublic: site.AllowPublic}
				part(doctor.Credentials, func(a assembler) { next.Client = a.wireClient(site) })
				seen[site], s.Sites = len(s.Sites), append(s.Sites, next)
			}
			s.Sites[seen[site]].Specs = append(s.Sites[seen[site]].Specs, p.Spec())
		}
	}
	return s
}

// trial returns how doctor starts a worker of a profile, or nil if that is not a Docker profile.
func (a assembler) trial(name string, keys config.Profile) *doctor.Trial {
	if a.placeOf(keys).Kind != config.OnDocker {
		return nil
	}
	t := &doctor.Trial{
		Images:        a.backend(name, keys),
		Built:         keys.Build.Dockerfile != "",
		PooledDevices: len(keys.Docker.DevicePool)+len(keys.Docker.GPUs) > 0,
		DockerInJobs:  keys.DockerInJobs,
	}
	// The worker must take nothing that a manager's workers need, and leave no volume behind.
	keys.Caches = nil
	keys.Docker.Sidecar.Cache = 0
	keys.Docker.DevicePool = nil
	keys.Docker.GPUs = nil
	keys.Build = config.Build{}
	t.Workers, _ = a.backend(name, keys).(doctor.TrialBackend) // the Docker backend is one
	return t
}

// wireClient returns a client for a site, or else records why there is none.
func (a assembler) wireClient(site config.Site) *access.Client {
	if _, standIn := a.scope(site).(namedScope); standIn {
		return nil
	}
	// The scope was made from the same options, so these fail for no new reason.
	o, key, err := a.options(site)
	a.doc.Blame(key, err)
	at, err := access.ParseLocation(o.URL)
	a.doc.Blame(key, err)
	client, err := access.NewClient(at, access.Options{
		Token: o.Token, App: (*access.App)(o.App), Source: o.Source, Renew: o.Renew,
		HTTPClient: o.HTTPClient, RootCAs: o.RootCAs,
	})
	a.doc.Blame(key, err)
	return client
}

// discovered returns the repositories that each OWNER/* of a setup stands for.
func discovered(s setup) map[config.URL][]config.URL {
	found := map[config.URL][]config.URL{}
	for _, site := range s.doc.Sites().Wildcards() {
		for url := range strings.FieldsSeq(s.copies[string(site.URL)]) {
			found[site.URL] = append(found[site.URL], config.URL(url))
		}
	}
	return found
}

// refetch brings a checked config's feeds up to date, as a manager would, and reports those that it cannot.
func refetch(checked setup, keys keyring) (_ setup, findings []doctor.Finding) {
	a := assembler{keyring: keys, doc: checked.local.Clone()}
	feeds := a.feeds()
	if err := a.doc.Err(); err != nil {
		findings = doctor.FromError(doctor.Credentials, doctor.Fault, err, mendConfig)
	}
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	readings := make([]reading, len(feeds))
	var fetches sync.WaitGroup
	for i, f := range feeds {
		fetches.Go(func() { readings[i] = f.read(ctx) })
	}
	fetches.Wait()

	offline := assembler{keyring: keys, doc: checked.local, conns: newConnections(), offline: true}
	defer offline.conns.close()
	for _, r := range readings {
		verdict := doctor.Fault
		if checked.copies.has(r.feed) { // its last good copy serves meanwhile
			verdict = doctor.Warning
		}
		if r.err != nil {
			findings = append(findings, doctor.FromError(doctor.Config, verdict, fmt.Errorf("%s cannot be fetched: %w", r.name, r.err), "check the url, the credential and this host's network")...)
		} else if next, err := offline.assemble(checked.copies.with(r)); err != nil {
			findings = append(findings, doctor.FromError(doctor.Config, verdict, err, "correct "+r.name)...)
		} else if checked = next; r.wildcard != "" && r.text == "" {
			findings = append(findings, doctor.Finding{
				Check: doctor.Scope, Verdict: doctor.Fault, Detail: r.name + " stands for no repository",
				Remedy: "check the owner's name, and that the credential may administer a private repository of theirs",
			})
		}
	}
	return checked, findings
}
