package service

import (
	"path/filepath"
	"strings"
)

// AgentVariable names the socket of the user's SSH agent.
const AgentVariable = "SSH_AUTH_SOCK"

// Agent decides how a service that reaches an engine over SSH gets the shell's agent, if there is one.
// It returns the socket to give the service, or "", and a warning, or "".
func Agent(getenv func(name string) string, launchd bool) (socket, warning string) {
	const remedy = "give this user a key with no passphrase for the engine's host, as IdentityFile in ~/.ssh/config"
	socket = getenv(AgentVariable)
	switch {
	case socket == "":
		return "", ""
	case launchd && strings.Contains(socket, "/com.apple.launchd."):
		return "", "" // launchd gives its jobs this agent itself, under a new path at each login
	case endsWithLogin(socket):
		return "", "the engine is reached over SSH, and this shell's SSH agent (" + AgentVariable + ") ends with this login, so the service cannot use it: " + remedy
	}
	return socket, "the engine is reached over SSH with this shell's SSH agent (" + AgentVariable + "), so jobs wait whenever that is stopped or locked, for example after a reboot: to avoid needing it, " + remedy
}

// endsWithLogin recognizes the random paths that ssh-agent, sshd and launchd choose.
func endsWithLogin(socket string) bool {
	folder := filepath.Dir(socket)
	ofOpenSSH := strings.HasSuffix(folder, "/.ssh/agent") || (strings.Contains(folder, "/ssh-") && strings.HasPrefix(filepath.Base(socket), "agent."))
	temporary := strings.HasPrefix(socket, "/tmp/") || strings.Contains(folder, "/com.apple.launchd.")
	return ofOpenSSH || temporary || !filepath.IsAbs(socket)
}
