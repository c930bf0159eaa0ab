package docker

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/dockerfile"
	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// commonName stands for commonPackages in a list of packages.
const commonName = "common"

// The exit statuses of installScript.
const (
	exitNoApt          = 90
	exitNoPackageLists = 91
	exitUnknownPackage = 92
	exitNoDownload     = 93
)

var (
	//go:embed common_packages.txt
	commonPackages string
	//go:embed install_packages.sh
	installScript string

	// packageName matches NAME[:ARCH][=VERSION]. To apt, a dash at the end would mean "remove".
	packageName = regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]*[a-z0-9+](:[a-z0-9]+(-[a-z0-9]+)*)?(=[0-9]([A-Za-z0-9.+:~*-]*[A-Za-z0-9+~*])?)?$`)
	// aptStatus matches the lines of apt's Status-Fd, which may follow half a line of dpkg's.
	aptStatus = regexp.MustCompile(`(dl|pm)status:.*?:(\d+)(?:\.\d+)?:(.*)$`)
)

// packages returns the list to install: sorted, with "common" expanded, and
// with each package once. A name with a version replaces the same name without.
func (p *problems) packages(listed []string) []string {
	if slices.Contains(listed, commonName) {
		listed = slices.Concat(listed, strings.Fields(commonPackages))
	}
	byName := map[string]string{}
	for _, entry := range listed {
		name, version, _ := strings.Cut(entry, "=")
		_, otherVersion, _ := strings.Cut(byName[name], "=")
		switch {
		case entry == commonName:
		case !packageName.MatchString(entry):
			p.add("packages", fmt.Sprintf("has %q, which is not an apt package's name: write it in lower case, as in cmake, libc6:i386 or cmake=3.28.3-1", entry))
		case otherVersion == "":
			byName[name] = entry
		case version != "" && version != otherVersion:
			p.add("packages", fmt.Sprintf("has both %s and %s: keep one", byName[name], entry))
		}
	}
	return slices.Sorted(maps.Values(byName))
}

// addPackages finds the image that is base with the packages installed, or builds it.
func (b *Backend) addPackages(ctx context.Context, name string, base pinnedImage, req backend.ResolveRequest) (pinnedImage, error) {
	s := b.settings
	found, err := b.engine.api.ImageInspect(ctx, base.id)
	if err != nil {
		return base, err
	}
	var user string
	if found.Config != nil {
		user = found.Config.User
	}
	in, err := inputsOf(ctx, s.packageBuild(base.id, user))
	if err != nil {
		return base, err
	}
	// The proxy, the CA and the name servers do not change what is installed.
	key := digest(append([]string{installScript, s.platformName(), cmp.Or(base.inputs, base.id)}, s.packages...)...)
	id, err := b.buildOnce(ctx, req, buildJob{
		subject: "adding packages to " + name, key: key,
		inputs: in, baseIDs: []string{base.id}, args: s.proxyArgs(), progressOf: aptProgress,
	})
	if err != nil {
		return base, explainInstall(err)
	}
	// The runner is as old as it was, so the origin stays.
	base.id = id
	base.inputs = key
	return base, nil
}

// packageBuild returns a build that installs the packages as root, and ends with the base's own user.
func (s workerSettings) packageBuild(baseID, user string) dockerfile.Build {
	command, _ := json.Marshal(append([]string{"/bin/sh", "/.pitcrew-apt/install.sh"}, s.packages...)) // strings always encode
	steps := []string{"COPY apt /.pitcrew-apt", "RUN " + string(command)}
	if user != "" {
		steps = slices.Concat([]string{"USER 0:0"}, steps, []string{"USER " + inert.ShellWord(user)})
	}
	var nameservers strings.Builder
	for _, address := range s.host.DNS {
		nameservers.WriteString("nameserver " + address + "\n")
	}
	return dockerfile.Generated("FROM "+baseID+"\n"+strings.Join(steps, "\n")+"\n", map[string]string{
		"apt/install.sh": installScript, "apt/ca.crt": s.ca, "apt/nameservers": nameservers.String(),
	})
}

// aptProgress returns what a line of the script's output says of its progress, or else nothing.
func aptProgress(line string) string {
	if phase, ok := strings.CutPrefix(line, "pitcrew: "); ok {
		return phase
	}
	status := aptStatus.FindStringSubmatch(line)
	switch {
	case status == nil:
		return ""
	case status[1] == "dl":
		return "downloading, " + status[2] + "%"
	}
	return "installing, " + status[2] + "%: " + status[3]
}

// explainInstall replaces the name of the failed step, which the user did not write, with the cause and the
// remedy.
func explainInstall(err error) error {
	failed, ok := errors.AsType[*stepError](err)
	if !ok || failed.exitStatus == 0 {
		return err
	}
	const reachMirror = "check that containers can reach the image's apt mirrors, and set docker.proxy, docker.ca_file or docker.dns if they need it"
	says := func(phrase string) bool { return strings.Contains(failed.output, phrase) }
	var cause string
	switch {
	case failed.exitStatus == exitNoApt:
		cause = "the image has no apt-get: use one that is based on Debian or Ubuntu, or remove packages and install them with build"
	case says("No space left on device") || says("enough free space"):
		cause = "the Docker engine's disk is full: free some space, for example with `docker image prune`"
	case failed.exitStatus == exitNoPackageLists:
		cause = "apt could not fetch its package lists: " + reachMirror
	case failed.exitStatus == exitNoDownload:
		cause = "apt could not download a package: " + reachMirror
	case failed.exitStatus == exitUnknownPackage:
		cause = "a package is unknown to apt, or conflicts with another: check the names and versions in packages against the image's distribution"
	default:
		cause = fmt.Sprintf("the installation exited with status %d: remove the package that failed from packages, or install it with build", failed.exitStatus)
	}
	return &stepError{cause: errors.New(cause), output: failed.output}
}
