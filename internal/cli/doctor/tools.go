package doctor

import (
	"fmt"
	"slices"
	"strings"
)

// A tool is something that ordinary workflows expect.
type tool struct {
	name string
	// commands must all be in the PATH.
	commands []string
	// neededFor continues "which is needed".
	neededFor string
	remedy    string
}

func addPackage(name string) string {
	return "add " + name + " to the profile's packages, or common for all the usual tools"
}

var tools = []tool{
	{"a C compiler", []string{"cc"}, "for cgo, Rust and native modules", addPackage("build-essential")},
	{"make", []string{"make"}, "by many builds", addPackage("make")},
	{"git", []string{"git"}, "for actions/checkout to make a repository", addPackage("git")},
	{"git-lfs", []string{"git-lfs"}, "for a checkout with lfs: true", addPackage("git-lfs")},
	{"zstd", []string{"zstd", "zstdmt", "unzstd"}, "to share caches with GitHub's hosted runners", addPackage("zstd")},
	{"python3", []string{"python3"}, "by node-gyp and many scripts", addPackage("python3")},
	{"pkg-config", []string{"pkg-config"}, "for builds to find C libraries", addPackage("pkg-config")},
	{"sudo", []string{"sudo"}, "for steps that install packages", "add sudo to the image, and let the runner's user run it with no password"},
	{"the docker command", []string{"docker"}, "for services:, container: and Docker actions", "use an image that has it, as GitHub's runner image does"},
}

func judgeTools(r probeReport) (findings []Finding) {
	var names []string
	for _, t := range tools {
		names = append(names, t.name)
		missing := slices.DeleteFunc(slices.Clone(t.commands), func(command string) bool { return r.found[command] })
		if len(missing) == 0 {
			continue
		}
		detail := fmt.Sprintf("jobs lack %s, which is needed %s", t.name, t.neededFor)
		if len(missing) < len(t.commands) {
			detail = fmt.Sprintf("jobs lack a part of %s (%s), which is needed %s", t.name, strings.Join(missing, ", "), t.neededFor)
		}
		findings = append(findings, Finding{Check: Tools, Verdict: Warning, Detail: detail, Remedy: t.remedy})
	}
	if r.found["sudo"] && !r.sudoWorks {
		findings = append(findings, Finding{Check: Tools, Verdict: Warning, Detail: "jobs cannot use sudo, so steps cannot install packages",
			Remedy: "let the runner's user run sudo with no password, and leave no-new-privileges out of docker.security_opt"})
	}
	if findings == nil {
		return []Finding{pass(Tools, "jobs have %s", strings.Join(names, ", "))}
	}
	return findings
}
