package docker

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/dockerfile"
)

var argName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// proxyVariables are the build arguments that need no ARG line. The builder
// keeps them out of an image's history, unless the Dockerfile declares them.
var proxyVariables = []string{"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}

func (p *problems) buildArgs(opts Options) map[string]string {
	if len(opts.BuildArgs) > 0 && opts.Build == (Build{}) {
		p.add("build.args", "is set, but there is no Dockerfile to use it: set build.dockerfile")
	}
	for _, name := range slices.Sorted(maps.Keys(opts.BuildArgs)) {
		p.refuseIf(!argName.MatchString(name), "build.args", name, "use the name in an ARG line, and give its value after a colon and a space")
		if strings.Contains(opts.BuildArgs[name], "\x00") {
			p.add("build.args."+name, "contains a NUL byte, which is not allowed in a variable: remove it")
		}
	}
	return maps.Clone(opts.BuildArgs)
}

// argsFor returns a Dockerfile's arguments with the proxy's, and its warnings.
// It leaves out a proxy whose password the image would store.
func (s workerSettings) argsFor(file dockerfile.Build) (args map[string]string, warnings []string) {
	args = s.proxyArgs()
	warnings = slices.Clone(file.Warnings)
	if file.ProxyLine > 0 && len(proxySecrets(args)) > 0 {
		clear(args)
		warnings = append(warnings, fmt.Sprintf("the build does not use docker.proxy, because line %d of %s would store its password in the image: "+
			"remove that line, as RUN gets the proxy variables without it", file.ProxyLine, s.build.Dockerfile))
	}
	maps.Copy(args, file.Args)
	return args, warnings
}

// assignments returns each argument as NAME=VALUE, in order.
func assignments(args map[string]string) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		all = append(all, name+"="+args[name])
	}
	return all
}

// proxyArgs returns the proxy variables that a worker gets, as build arguments.
func (s workerSettings) proxyArgs() map[string]string {
	args := map[string]string{}
	for _, name := range proxyVariables {
		if value := s.env[name].Reveal(); value != "" {
			args[name] = value
		}
	}
	return args
}

// proxySecrets returns the password of each proxy, in the forms in which a program may print it.
func proxySecrets(args map[string]string) []string {
	var secrets []string
	for _, name := range proxyVariables {
		secrets = append(secrets, passwordForms(args[name])...)
	}
	// A secret that is part of a longer one must be masked after it.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

// passwordForms returns a URL's password as it is written, decoded, and as it is sent. It returns nil if there is none.
func passwordForms(address string) []string {
	at := strings.LastIndex(address, "@")
	if at < 0 {
		return nil
	}
	login := address[:at]
	if _, afterScheme, ok := strings.Cut(login, "://"); ok {
		login = afterScheme
	}
	_, password, _ := strings.Cut(login, ":")
	if password == "" {
		return nil
	}
	forms := []string{password}
	if decoded, err := url.PathUnescape(login); err == nil {
		_, decodedPassword, _ := strings.Cut(decoded, ":")
		forms = append(forms, decodedPassword, base64.StdEncoding.EncodeToString([]byte(decoded)))
	}
	return forms
}
