package cli

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/cli/calibrate"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

// loadConfig returns the config to calibrate, and its file. Both are zero for a manager that runs on flags.
func (c calibrateCommand) loadConfig(in *invocation) (subject calibrate.Config, file string, _ error) {
	doc, err := in.readConfig(c.configFlag, "")
	if err != nil || doc == nil || doc.Path() == "" {
		return subject, "", err
	}
	if !isRegularFile(doc) {
		return subject, "", program.Misuse(errors.New("the config is not a regular file, so a diff cannot be applied to it: save it to a file, and name that with --config"))
	}
	s, _, err := in.checkConfig(c.configFlag)
	if err != nil {
		return subject, "", err
	}
	if s.Doc.ProfilesFrom != nil && !s.HasRemoteProfiles() {
		return subject, "", errors.New("profiles_from has not been fetched yet, so a proposal might leave no room for its profiles: start `pitcrew run` once")
	}
	subject = calibrate.Config{Budget: s.Budget, AutoBudget: s.AutoBudget}
	if s.Doc.Admission.LockDir != "" {
		subject.BudgetLocked = "other managers share it, through admission.lock_dir"
	}
	for i, named := range s.Doc.Profiles {
		p := calibrationProfile(named.Name, named.Value)
		if i >= len(s.Local.Profiles) {
			p.Locked = "it comes from profiles_from: edit it in its repository"
		}
		subject.Profiles = append(subject.Profiles, p)
	}
	return subject, string(s.Local.Path()), nil
}

func calibrationProfile(name string, keys config.Profile) calibrate.Profile {
	p := calibrate.Profile{Spec: keys.Profile(name).Spec(), VM: keys.Backend == config.OnTart}
	p.HasSidecar = keys.DockerInJobs
	p.SidecarPart = keys.Docker.Sidecar.Resources.Limits()
	p.Local = p.VM || (keys.Backend != config.OnSwarm && sharesThisMachine(keys.Docker.Host))
	switch {
	case keys.Preinstall != "":
		p.Unsampled = "preinstall"
	case keys.Prerun != "":
		p.Unsampled = "prerun"
	case len(keys.Verify) > 0:
		p.Unsampled = "verify"
	}
	return p
}

// sharesThisMachine reports whether an engine has this machine's CPUs and memory, and not a VM's. It dials nothing.
func sharesThisMachine(engine string) bool {
	client, address, err := dockerhost.NewClient(engine, "docker.host")
	if err != nil {
		return false
	}
	defer client.Close()
	return runtime.GOOS == "linux" && strings.HasPrefix(address, "unix://") && !strings.Contains(address, "/.docker/desktop/")
}

// recordedUse is what history holds on the use of a host.
type recordedUse struct {
	calibrate.Evidence
	host profile.Quantities
	// latest is each profile's last job.
	latest map[string]history.Use
}

func readUses(ctx context.Context, reader *history.Reader, since time.Time) (*recordedUse, error) {
	record := &recordedUse{latest: map[string]history.Use{}}
	for use, err := range reader.Uses(ctx, since) {
		if err != nil {
			return nil, err
		}
		record.Add(use)
		record.latest[use.Profile] = use
	}
	samples, err := reader.HostSamples(ctx, since, time.Time{})
	if err != nil || len(samples) == 0 {
		return record, err
	}
	last := samples[len(samples)-1]
	if last.TotalCPUs > 0 && last.TotalMemory > 0 {
		record.host = profile.Quantities{profile.CPUs: float64(last.TotalCPUs), profile.Memory: float64(last.TotalMemory)}
	}
	return record, nil
}

// profiles stands in for a config file: each profile has the limits and the cost of its last job.
func (r *recordedUse) profiles() (all []calibrate.Profile) {
	for name, use := range r.latest {
		p := calibrationProfile(name, config.Profile{Resources: config.Resources{CPUs: use.Resources[profile.CPUs], Memory: config.Size(use.Resources[profile.Memory])}})
		p.Admission.Cost = use.Cost
		p.Locked = "no config file was found: name it with --config. If the manager has none, give these to `pitcrew run` as --cpus and --memory"
		all = append(all, p)
	}
	slices.SortFunc(all, func(a, b calibrate.Profile) int { return strings.Compare(a.Name, b.Name) })
	return all
}
