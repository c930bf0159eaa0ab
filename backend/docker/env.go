package docker

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/backend/workerenv"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/profile"
)

// environment returns the variables of Env and Proxy.
func (p *problems) environment(opts Options) map[string]profile.Secret {
	p.proxy(opts.Proxy)
	env := opts.Proxy.variables()
	for _, name := range slices.Sorted(maps.Keys(opts.Env)) {
		value := opts.Env[name].Reveal()
		if err := workerenv.CheckVariable(name, value); err != nil {
			*p = append(*p, err)
		} else if _, fromProxy := env[name]; fromProxy {
			p.add("env."+name, "is also set by docker.proxy: remove one")
		}
		env[name] = opts.Env[name]
	}
	if err := workerenv.CheckTotal(opts.Env); err != nil {
		*p = append(*p, err)
	}
	return env
}

func (p *problems) proxy(proxy Proxy) {
	check := func(key string, address profile.Secret) {
		if address.Reveal() == "" {
			return
		}
		parsed, err := url.Parse(address.Reveal()) // its error would show the password
		if err != nil || parsed.Scheme == "" || parsed.Hostname() == "" {
			p.add(key, "is not a URL: write one such as http://proxy.example:3128, and percent-encode any password")
		}
	}
	check("docker.proxy.http", proxy.HTTP)
	check("docker.proxy.https", proxy.HTTPS)
	for _, host := range proxy.NoProxy {
		p.refuseIf(host == "" || strings.ContainsAny(host, " \t\n\x00"), "docker.proxy.no_proxy", host, "use a host's name or a domain")
	}
}

// proxyWarnings names the entries of no_proxy that the runner itself ignores.
func proxyWarnings(env map[string]profile.Secret) []string {
	var ignored []string
	for entry := range strings.SplitSeq(cmp.Or(env["no_proxy"].Reveal(), env["NO_PROXY"].Reveal()), ",") {
		host, _, _ := strings.Cut(strings.TrimSpace(entry), "/")
		if address, err := netip.ParseAddr(host); err == nil && !address.IsLoopback() {
			ignored = append(ignored, address.String())
		}
	}
	if len(ignored) == 0 {
		return nil
	}
	return []string{"no_proxy has addresses (" + strings.Join(ignored, ", ") + "), which GitHub's runner ignores, although a job's tools may use them: " +
		"add the name of any host that the runner itself must reach directly"}
}

// variables returns the proxy variables in both upper and lower case, as programs disagree on which they read.
func (p Proxy) variables() map[string]profile.Secret {
	env := map[string]profile.Secret{}
	set := func(name string, value profile.Secret) {
		if value.Reveal() != "" {
			env[name] = value
			env[strings.ToUpper(name)] = value
		}
	}
	set("http_proxy", p.HTTP)
	set("https_proxy", p.HTTPS)
	if len(env)+len(p.NoProxy) > 0 {
		set("no_proxy", profile.NewSecret(strings.Join(append([]string{"localhost", "127.0.0.1", "::1"}, p.NoProxy...), ",")))
	}
	return env
}

// encodeEnv returns the line that hands variables to receive.sh: a group of shell
// commands, escaped for printf %b so that only printable ASCII meets the shell's read.
func encodeEnv(env map[string]profile.Secret) string {
	var line strings.Builder
	line.WriteString("\n{ :")
	for _, name := range slices.Sorted(maps.Keys(env)) {
		line.WriteString(" && export " + name + "=")
		for _, c := range []byte(inert.ShellWord(env[name].Reveal())) {
			if c < ' ' || c > '~' || c == '\\' || c == '}' {
				fmt.Fprintf(&line, `\0%03o`, c)
			} else {
				line.WriteByte(c)
			}
		}
	}
	return line.String() + "; }\n"
}
