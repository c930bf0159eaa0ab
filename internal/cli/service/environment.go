package service

import (
	"path/filepath"
	"slices"
	"strings"
)

// carried are the variables that decide where a manager finds its state, its backends and GitHub.
const carried = `HOME PATH XDG_STATE_HOME TART_HOME
	DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY
	HTTPS_PROXY https_proxy HTTP_PROXY http_proxy NO_PROXY no_proxy SSL_CERT_FILE SSL_CERT_DIR`

// Environment returns the part of a shell's environment that a service needs,
// and the names of the variables that it leaves out for holding a login.
func Environment(getenv func(name string) string) (env, secret []string) {
	for name := range strings.FieldsSeq(carried) {
		value := getenv(name)
		if name == "PATH" {
			value = strings.Join(slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return !filepath.IsAbs(dir) }), ":")
		}
		switch {
		case hasLogin(value):
			secret = append(secret, name)
		case value != "":
			env = append(env, name+"="+value)
		}
	}
	return env, secret
}

// hasLogin spares a path, and the user's name in ssh://USER@HOST.
func hasLogin(value string) bool {
	address, ssh := strings.CutPrefix(value, "ssh://")
	at := strings.LastIndex(address, "@")
	return at >= 0 && !filepath.IsAbs(strings.TrimPrefix(value, "unix://")) && (!ssh || strings.Contains(address[:at], ":"))
}
