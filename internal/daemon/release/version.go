// Package release names the release that a program was built from.
package release

import "runtime/debug"

// stamp is set by the linker, for builds whose version Go cannot tell: see .ci/release and the Dockerfile.
var stamp string

// Version returns the stamped version, or else the module's, or else "(devel)".
func Version() string {
	if stamp != "" {
		return stamp
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
