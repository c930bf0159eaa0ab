package assemble

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/containerd/platforms"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/pitcrew/pitcrew/internal/backend/dockerfile"
	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// CheckDockerfiles records in a document the faults of its profiles' Dockerfiles, and returns their warnings.
// A running manager does not call it, as a Dockerfile at fault must fail only its own profile.
func CheckDockerfiles(doc *config.Document) (warnings []string) {
	for _, p := range doc.Profiles {
		key := config.ProfileKey(p.Name)
		path := string(p.Value.Build.Dockerfile)
		if path == "" || doc.HasFault(key+".build") || doc.HasFault(key+".docker.platform") {
			continue
		}
		contextDir := cmp.Or(string(p.Value.Build.Context), filepath.Dir(path))
		build, err := dockerfile.Read(path, contextDir, buildSettings(p.Value))
		if err != nil {
			for fault := range strings.SplitSeq(err.Error(), "\n") {
				doc.Refuse(key+".build", fmt.Sprintf("cannot use %s: %s", path, fault))
			}
		}
		for _, warning := range build.Warnings {
			warnings = append(warnings, key+"."+warning)
		}
	}
	return warnings
}

// buildSettings takes the engine, which is not asked, to have this machine's
// architecture. If the profile names an engine, it may be anywhere, and is taken to have the profile's.
func buildSettings(p config.Profile) dockerfile.Settings {
	native := ocispec.Platform{OS: "linux", Architecture: runtime.GOARCH}
	target, err := platforms.Parse(p.Docker.Platform)
	if err != nil { // it is not set
		target = native
	}
	if p.Docker.Host != "" {
		native = target
	}
	return dockerfile.Settings{Args: mapOf(p.Build.Args), Target: target, Native: native}
}
