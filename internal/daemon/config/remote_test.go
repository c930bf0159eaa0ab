package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const host = `github: {url: git.test/acme}
admission: {budget: {cpus: 8}}
profiles_from: {repo: acme/ci, path: p.yml}
profiles: {local: {resources: {cpus: 1}}}
`

func TestAFileFromARepositoryHasNoSayOverTheHost(t *testing.T) {
	local, _ := load(t, host)
	sized := func(keys string) string { return "profiles: {a: {resources: {cpus: 2}, " + keys + "}}" }
	for text, want := range map[string]string{
		sized("github: {token_env: HOME}"):                             "p.yml:1:38: profiles.a.github cannot be set from a repository",
		sized("docker: {host: 'unix:///absent'}"):                      "profiles.a.docker.host cannot be set",
		sized("docker: {network: host}"):                               "profiles.a.docker.network cannot be set",
		sized("allow: private"):                                        "profiles.a.allow cannot be set",
		sized("docker: {firewall_image: r.test/m}"):                    "profiles.a.docker.firewall_image cannot be set",
		sized("docker: {pids: -1}"):                                    "profiles.a.docker.pids cannot be set",
		sized("backend: tart, image: r.test/m, tart: {path: /bin/sh}"): "profiles.a.tart.path cannot be set",
		sized("backend: tart, image: r.test/m, tart: {home: /srv}"):    "profiles.a.tart.home cannot be set",
		sized("backend: tart, image: r.test/m, tart: {shares: /}"):     "profiles.a.tart.shares cannot be set",
		sized("backend: tart, image: my-own-mac"):                      "profiles.a.image names a VM of the host",
		"min_free_disk: off\nprofiles: {}":                             "min_free_disk cannot be set",
		sized("env: {A: {file: token}}"):                               "profiles.a.env.A cannot be read from the host's",
		sized("env: {A: {env: HOME}}"):                                 "profiles.a.env.A cannot be read from the host's",
		sized("env: [HOME]"):                                           "profiles.a.env.HOME cannot be read from the host's",
		sized("docker_in_jobs: true"):                                  "profiles.a.docker_in_jobs cannot be set",
		sized("docker: {mounts: /srv}"):                                "profiles.a.docker.mounts cannot be set",
		sized("backend: swarm"):                                        "profiles.a.backend is swarm, which would let a repository",
		sized("build: ."):                                              "profiles.a.build cannot be set",
		"x-a: &a {docker: {network: host}}\n" + sized("<<: *a"):        "p.yml:1:19: profiles.a.docker.network cannot be set",
		"admission: {budget: 99}\nprofiles: {}":                        "admission cannot be set",
		"profiles_from: {repo: a/b}\nprofiles: {}":                     "profiles_from cannot be set",
		sized("admission: {cost: {cpus: 1.5}}"):                        "cannot set it below the 2 cpus",
		sized("admission: {cost: 0}"):                                  "cannot set it below the 1 unit",
		"profiles: {a: }":                                              "has no resources.cpus, which the host's budget limits",
		"profiles: {LOCAL: {max: 9}}":                                  "p.yml:1:12: profiles.LOCAL is also in the host's own config",
		"":                                                             "write profiles: {}",
		"profiles:":                                                    "write profiles: {}",
		"profiles: [":                                                  "p.yml:1:1: the file is not valid YAML",
	} {
		d := local.Clone()
		d.AddRemote("p.yml", text)
		require.ErrorContains(t, d.Err(), want, text)
		assert.NotContains(t, d.Err().Error(), "\n")
	}

	d := local.Clone()
	d.AddRemote("p.yml", sized("env: {A: b}, admission: {cost: {cpus: 3}}, schedule: {match: {day: mon}, hot: 1}"))
	require.NoError(t, d.Err())
	assert.Len(t, d.Profiles, 2)
	assert.Len(t, local.Profiles, 1)
	require.NoError(t, local.Err())
}

// A key that is added here must give no access to the host, its credentials or its budget.
func TestTheKeysThatARepositoryMaySet(t *testing.T) {
	var allowed func(prefix string, of reflect.Type) []string
	allowed = func(prefix string, of reflect.Type) (keys []string) {
		for field := range of.Fields() {
			key := prefix + field.Tag.Get("yaml")
			if inner := structOf(field.Type); field.Tag.Get("remote") == "ok" && inner != nil {
				keys = append(keys, allowed(key+".", inner)...)
			} else if field.Tag.Get("remote") == "ok" {
				keys = append(keys, key)
			}
		}
		return keys
	}
	assert.Equal(t, []string{"profiles"}, allowed("", reflect.TypeFor[File]()))
	assert.ElementsMatch(t, strings.Fields(`labels runner_group backend image resources.cpus resources.memory resources.disk max hot stopped
		timezone schedule.name schedule.match.day schedule.match.time schedule.max schedule.hot schedule.stopped hourly_cost
		preinstall preinstall_timeout prerun prerun_timeout job_started job_started_timeout idle_timeout start_timeout job_timeout max_idle_age image_refresh
		admission.cost admission.reserved admission.borrowable admission.weight docker.platform docker.shm_size docker.runner_dir
		tart.disk tart.runner_dir tart.softnet env verify mirror`),
		allowed("", reflect.TypeFor[Profile]()))
}

func TestProfilesFromIsReadWithACredentialOfItsOwnHost(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	d, _ := load(t, strings.Replace(host, "p.yml", "p.yml, ref: "+commit, 1))
	assert.Equal(t, "git.test/acme/ci/p.yml@"+commit, d.ProfilesFrom.Name(d.Sites().Remote.URL))
	assert.Contains(t, faultsOf(t, strings.Replace(host, "acme/ci", "other.test/acme/ci", 1)), "profiles_from.repo is on other.test")
	assert.Contains(t, faultsOf(t, strings.Replace(host, ", path: p.yml", "", 1)), "profiles_from.path is missing")
}

func TestAWildcardYieldsToANamedRepositoryAndIsNeverPublic(t *testing.T) {
	d, _ := load(t, "github: [{url: git.test/Ada/*, allow_public: true}, {url: git.test/ada/b, token_env: B}]\nprofiles: {a: }")
	sites := d.Expand(d.Sites(), map[URL][]URL{"https://git.test/ada/*": {"https://git.test/ada/a", "https://git.test/ada/b"}})[0]
	require.Len(t, sites, 2)
	assert.Equal(t, URL("https://git.test/ada/a"), sites[0].URL)
	assert.False(t, sites[0].AllowPublic)
	assert.Equal(t, Variable("B"), sites[1].Credential.TokenEnv)

	for _, url := range []string{"git.test/*", "git.test/ada/a*", "git.test/ada/a/*", "git.test/enterprises/big/*"} {
		assert.Contains(t, faultsOf(t, "github: {url: "+url+"}\nprofiles: {a: }"), "write https://github.com/OWNER/*", url)
	}
}
