// Package scripts has the parts of the mirror that run in a worker, and says how a worker's folders are laid out.
//
// They are JavaScript because the runner brings its own node, for the worker's platform, wherever an action can run.
package scripts

import (
	"embed"
	"path"
)

// The mirror makes a folder for each worker, which has these two.
const (
	SocketDir  = "socket"
	ActionsDir = "actions"

	// Socket is the name of the mirror's socket in SocketDir.
	Socket = "mirror.sock"
)

// Where the worker has those two, read-only.
const (
	SocketMount  = "/.pitcrew/mirror"
	ActionsMount = "/.pitcrew/actions"
)

const (
	// ExternalsLink is where a runner mounts its externals in a job's container. The worker has a
	// link of that name, so that a shim names its interpreter by one path in both.
	ExternalsLink = "/__e"
	// RealNode is the new name of a node that a shim stands in for, in the same folder.
	RealNode = "node-real"
)

//go:embed relay
var relay embed.FS

// Relay returns the files of the program that steps talk to, by name. It starts at main.js, whose arguments are
// the mirror's socket, the runner's work folder, and "shared" if it must be reachable from inner containers.
// Once it is ready, it writes its IP address to descriptor 3 and closes that.
func Relay() map[string]string {
	files := map[string]string{}
	entries, _ := relay.ReadDir("relay") // embedded files can always be read
	for _, entry := range entries {
		text, _ := relay.ReadFile("relay/" + entry.Name())
		files[entry.Name()] = string(text)
	}
	return files
}

//go:embed shim.js
var shim string

// Shim returns the script that takes the place of externals/VERSION/bin/node.
func Shim(version string) string {
	return "#!" + path.Join(ExternalsLink, version, "bin", RealNode) + "\n" + shim
}

// ShimPackage is the package.json beside a shim. Without it, one further up could make node read the shim as a module.
const ShimPackage = `{"type": "commonjs"}` + "\n"
