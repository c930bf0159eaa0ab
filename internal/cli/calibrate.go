package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/cli/calibrate"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

type calibrateCommand struct {
	managerFlags
	Profile string `arg:"" optional:"" help:"Only this profile, and not the budget."`
	Since   string `placeholder:"TIME" help:"Only jobs since a time: an age such as 2h or 7d, or a date such as 2026-03-01."`
	JSON    bool   `help:"Print the findings and the diff as JSON."`
}

func (calibrateCommand) Help() string {
	return fmt.Sprintf(`Sets what each profile's jobs used beside its limits, and ends with a diff of the config, which it never writes. A proposal takes %d measured jobs. It reads history, so it needs no manager, token or engine.

Examples:

	pitcrew calibrate
	pitcrew calibrate android --since 7d
	pitcrew calibrate > sizes.patch && patch pitcrew.yml sizes.patch`, calibrate.MinJobs)
}

// A calibration is what the command prints.
type calibration struct {
	calibrate.Report
	// Diff is empty if nothing in the file is to change.
	Diff string `json:"diff"`
}

func (c calibrateCommand) Run(in *invocation) error {
	since, err := parseMoment("--since", c.Since, time.Now())
	if err != nil {
		return program.Misuse(err)
	}
	subject, file, err := c.subject(in)
	if err != nil {
		return err
	}
	reader, err := c.history(in)
	if err != nil {
		return err
	}
	defer reader.Close()
	record, err := readUses(context.Background(), reader, since)
	if err != nil {
		return err
	}
	if subject.Host = record.host; file == "" {
		subject.Profiles, subject.BudgetLocked = record.profiles(), "it takes a config file: `pitcrew init` writes one"
	}
	if subject.Only, err = c.only(subject.Profiles); err != nil {
		return err
	}

	var result calibration
	if file == "" {
		result.Report = record.Propose(subject)
	} else if result, err = calibrateFile(&record.Evidence, subject, file); err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(in.Stdout, result)
	}
	_, err = io.WriteString(in.Stdout, result.text())
	return err
}

// only returns the name of the profile that was asked for, in the config's spelling.
func (c calibrateCommand) only(profiles []calibrate.Profile) (string, error) {
	var names []string
	for _, p := range profiles {
		if names = append(names, p.Name); strings.EqualFold(p.Name, c.Profile) {
			return p.Name, nil
		}
	}
	switch {
	case c.Profile == "":
		return "", nil
	case names == nil:
		return "", fmt.Errorf("no job of %.60q has ended in that time: run some workflows, or give an earlier --since", c.Profile)
	}
	return "", program.Misusef("there is no profile %.60q: leave it out, or name one of [%s]", c.Profile, strings.Join(names, ", "))
}

// subject returns the config to calibrate, and its file. Both are zero for a manager that runs on flags.
func (c calibrateCommand) subject(in *invocation) (subject calibrate.Config, file string, _ error) {
	if doc, err := in.document(c.configFlag, ""); err != nil || doc == nil || doc.Path() == "" {
		return subject, "", err
	} else if !isSaved(doc) {
		return subject, "", program.Misuse(errors.New("the config is not a file that a diff could apply to: save it, and name that file with --config"))
	}
	s, _, err := in.check(c.configFlag)
	if err != nil {
		return subject, "", err
	}
	if s.Doc.ProfilesFrom != nil && !s.HasRemoteProfiles() {
		return subject, "", errors.New("profiles_from has not been fetched, so a proposal could leave its profiles no room: start `pitcrew run` once")
	}
	subject = calibrate.Config{Budget: s.Budget, AutoBudget: s.AutoBudget}
	if s.Doc.Admission.LockDir != "" {
		subject.BudgetLocked = "other managers share it, through admission.lock_dir"
	}
	for i, named := range s.Doc.Profiles {
		p := sizingOf(named.Name, named.Value)
		if i >= len(s.Local.Profiles) {
			p.Locked = "it comes from profiles_from: edit it in its repository"
		}
		subject.Profiles = append(subject.Profiles, p)
	}
	return subject, string(s.Local.Path()), nil
}

func sizingOf(name string, keys config.Profile) calibrate.Profile {
	p := calibrate.Profile{Spec: keys.Profile(name).Spec(), VM: keys.Backend == config.OnTart}
	p.HasSidecar = keys.DockerInJobs
	p.SidecarPart = keys.Docker.Sidecar.Resources.Limits()
	p.Local = p.VM || keys.Backend != config.OnSwarm && sharesThisMachine(keys.Docker.Host)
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
	if n := len(samples) - 1; n >= 0 && samples[n].TotalCPUs > 0 && samples[n].TotalMemory > 0 {
		record.host = profile.Quantities{profile.CPUs: float64(samples[n].TotalCPUs), profile.Memory: float64(samples[n].TotalMemory)}
	}
	return record, err
}

// profiles stands in for a config file: each profile has the limits and the cost of its last job.
func (r *recordedUse) profiles() (all []calibrate.Profile) {
	for name, use := range r.latest {
		p := sizingOf(name, config.Profile{Resources: config.Resources{CPUs: use.Resources[profile.CPUs], Memory: config.Size(use.Resources[profile.Memory])}})
		p.Admission.Cost = use.Cost
		p.Locked = "there is no config file: give these to `pitcrew run` as --cpus and --memory, or name its file with --config"
		all = append(all, p)
	}
	slices.SortFunc(all, func(a, b calibrate.Profile) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func calibrateFile(evidence *calibrate.Evidence, subject calibrate.Config, path string) (result calibration, _ error) {
	// The diff is of the bytes on disk, with any byte order mark.
	before, err := os.ReadFile(path)
	if err != nil {
		return result, fmt.Errorf("read the config: %w", err)
	}
	var after []byte
	result.Report, after = evidence.Edit(subject, before)
	// A tab ends a name that may hold spaces. One line of context is the least that git takes, and quotes little of env.
	name := inert.Flat(filepath.Base(path)) + "\t"
	result.Diff, err = udiff.ToUnified("a/"+name, "b/"+name, string(before), udiff.Lines(string(before), string(after)), 1)
	return result, err
}
