package config

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func profileOf(t *testing.T, keys string) Profile {
	t.Helper()
	d, _ := load(t, served+"profiles: {a: {"+keys+"}}")
	return d.Profiles[0].Value
}

func TestTheFormsOfDockerAndComposeMeanTheSame(t *testing.T) {
	for _, c := range []struct {
		want  Docker
		forms []string
	}{
		{Docker{Mounts: List[Mount]{{"/home/ada/m", "/m"}}}, []string{
			"mounts: ~/m:/m", "mounts: ['~/m:/m:ro']", "mounts: {type: bind, source: ~/m, target: /m, read_only: true}", "mounts: 'type=bind,src=~/m,dst=/m,readonly'",
		}},
		{Docker{Mounts: List[Mount]{{Source: "/m"}}}, []string{"mounts: /m", "mounts: /m:ro"}},
		{Docker{Tmpfs: List[Tmpfs]{{"/tmp", 1 << 30}}}, []string{"tmpfs: '/tmp:rw,size=1g'", "tmpfs: [{path: /tmp, size: 1GiB}]"}},
		{Docker{Ulimits: Table[Ulimit]{{"nofile", "1024:-1"}}}, []string{
			"ulimits: nofile=1024:-1", "ulimits: {nofile: '1024:unlimited'}", "ulimits: {nofile: {soft: 1024, hard: -1}}",
		}},
		{Docker{ExtraHosts: Table[HostAddress]{{"db", "fd00::1"}}}, []string{"extra_hosts: 'db:fd00::1'", "extra_hosts: ['db=[fd00::1]']", "extra_hosts: [db: 'fd00::1']"}},
		{Docker{GPUs: GPUs{"0", "1"}}, []string{"gpus: [0, 1]", "gpus: 'device=0,1'"}},
		{Docker{SecurityOpt: List[SecurityOpt]{"seccomp=/home/ada/s.json"}}, []string{"security_opt: seccomp:~/s.json", "security_opt: seccomp=~/s.json"}},
		{Docker{Proxy: Proxy{HTTP: Value{Variable: "P"}, HTTPS: Value{Variable: "P"}}}, []string{"proxy: {env: P}", "proxy: {http: {env: P}, https: {env: P}}"}},
		{Docker{Sidecar: Sidecar{DaemonJSON: JSON{Text: `{"mtu":1400}`}}}, []string{"sidecar: {daemon_json: {mtu: 1400}}", `sidecar: {daemon_json: '{"mtu":1400}'}`}},
	} {
		for _, form := range c.forms {
			assert.Equal(t, c.want, profileOf(t, "docker: {"+form+"}").Docker, form)
		}
	}
	for _, form := range []string{"[tools, 'go:~/go']", "{go: ~/go, tools: }", "[tools, go: {path: ~/go}]"} {
		assert.Equal(t, Table[Cache]{{"go", Cache{Path: "~/go"}}, {"tools", Cache{}}}, profileOf(t, "caches: "+form).Caches, form)
	}
}

func TestAVariableIsTakenAsItIsWritten(t *testing.T) {
	d, dir := load(t, served+`profiles: {a: {env: {A: 1.10, B: " $x ", C: "", D: {file: d}, E: no}}, b: {env: [A=b=c, B=, HOME]}}`)
	assert.Equal(t, Env{{"A", Value{Literal: "1.10"}}, {"B", Value{Literal: " $x "}}, {"C", Value{}}, {"D", Value{File: Path(filepath.Join(dir, "d"))}}, {"E", Value{Literal: "no"}}},
		d.Profiles[0].Value.Env)
	assert.Equal(t, Env{{"A", Value{Literal: "b=c"}}, {"B", Value{}}, {"HOME", Value{Variable: "HOME"}}}, d.Profiles[1].Value.Env)
}

func TestAWorkerOptionIsRefusedWithTheCauseAndWithoutItsValue(t *testing.T) {
	for keys, want := range map[string]string{
		"docker: {mounts: /a:/b:rw}":                       "mounts must be read-only",
		"docker: {mounts: {source: /a, read_only: false}}": "mounts must be read-only",
		"docker: {mounts: data:/b}":                        "reads as a volume's name",
		"docker: {mounts: '/a:/b:ro,z'}":                   "an option other than ro",
		"docker: {tmpfs: '/tmp:noexec'}":                   "only the size can be set",
		"docker: {gpus: 2}":                                "Docker reads as a count",
		"env: {A=hunter2}":                                 "an invalid variable name",
		"env: {A: x,hunter2}":                              "a name with no value",
		"env: {A: {hunter2: 1}}":                           "env.A is not plain text",
		"env: {A: !hunter2 }":                              "env.A is not plain text",
		"env: {A: ghp_hunter2hunter2}":                     "looks like a GitHub token",
		"env: [A=hunter2, A=b]":                            "env.A is set twice",
		"env: [{name: A, value: hunter2}]":                 "not one name with its value",
	} {
		faults := faultsOf(t, served+"profiles: {a: {"+keys+"}}")
		assert.Contains(t, faults, want, keys)
		assert.NotContains(t, faults, "\n")
		assert.NotContains(t, faults, "hunter2")
	}
}
