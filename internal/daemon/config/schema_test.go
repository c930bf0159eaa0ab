package config

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// validator checks YAML as an editor would, against the schema as it is printed.
func validator(t *testing.T) func(text string) error {
	t.Helper()
	printed, err := json.Marshal(JSONSchema())
	require.NoError(t, err)
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(printed))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("pitcrew.json", parsed))
	schema, err := compiler.Compile("pitcrew.json")
	require.NoError(t, err)
	return func(text string) error {
		var value map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value), text)
		return schema.Validate(value)
	}
}

func loadError(text string) error {
	d, err := Extensions{}.parse("f.yml", []byte(text), Dirs{Work: "/srv/ci", Home: "/home/ada"})
	if err != nil {
		return err
	}
	d.Sites()
	return d.Err()
}

func TestEveryKeyIsDescribedInTheSchemaAndTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/configuration.md")
	require.NoError(t, err)
	root := JSONSchema()
	root.Definitions["File"] = root
	require.Contains(t, root.Definitions["Sidecar"].Properties, "daemon_json")
	for name, object := range root.Definitions {
		for key, s := range object.Properties {
			assert.NotEmpty(t, s.Description, "%s.%s needs a doc tag", name, key)
			assert.True(t, regexp.MustCompile(`\b`+key+`\b`).Match(manual), "%s.%s is not in the manual", name, key)
		}
	}
}

func TestTheSchemaPassesEveryExampleAndEveryConfigInTheDocs(t *testing.T) {
	validate := validator(t)
	keys := JSONSchema()
	checked := 0
	for _, pattern := range []string{"examples/configs/*.yml", "docs/*/*.md", "README.md"} {
		paths, err := filepath.Glob("../../../" + pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			if filepath.Ext(path) == ".yml" {
				require.NoError(t, validate(string(text)), path)
				continue
			}
			for _, block := range regexp.MustCompile("(?s)\n```ya?ml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
				// A block is a config, a part of one or of a profile, or another tool's file.
				snippet, first := block[1], regexp.MustCompile(`(?m)^[\w-]+`).FindString(block[1])
				switch {
				case first == "on":
					continue
				case regexp.MustCompile(`(?m)^profiles(_from)?:`).MatchString(snippet):
				case keys.Properties[first] != nil && validate(snippet+"profiles:") == nil:
					snippet += "profiles:"
				case keys.Properties[first] != nil || keys.Definitions["Profile"].Properties[first] != nil:
					snippet = "profiles:\n  p:\n    " + strings.ReplaceAll(snippet, "\n", "\n    ")
				default:
					continue
				}
				checked++
				require.NoError(t, validate(snippet), "%s:\n%s", path, snippet)
			}
		}
	}
	assert.Greater(t, checked, 10)
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	validate := validator(t)
	top := func(lines ...string) (all []string) {
		for _, line := range lines {
			all = append(all, "profiles: {p: {github: {url: github.com/acme}}}\n"+line)
		}
		return all
	}
	inProfile := func(lines ...string) (all []string) {
		for _, line := range lines {
			all = append(all, "github: {url: github.com/acme}\nprofiles:\n  p:\n    "+line)
		}
		return all
	}
	for _, text := range slices.Concat(top(
		"mirror: on", "mirror: false", "mirror: {}", "mirror: {max_size: 20g}",
		"x-any: [1]", "state_dir:", `listen: ""`, "listen: OFF", "listen: '[::1]:80'", "history: off", "history: false", "history: {max_age: 2 days}",
		"history: {max_age: 1h30m, max_size: 1.5 gb}", "min_free_disk: off", "min_free_disk: 0", "instance: 7", "shutdown: Detach",
		"admission: {budget: Auto}", "admission: {budget: 8}", "admission: {budget: {memory: 8g, seats: '2'}}",
		"alerts: {url_env: A, on: 'disk_low, job_failed', format: Slack}", "alerts: {url_env: A, on: [disk_low]}",
		"github: {token_command: gh auth token}", "github: [{url: [github.com/acme], token_command: [vault, 1]}]",
		"github: {app: {client_id: 12, private_key_file: k}}",
	), inProfile(
		"", "mirror: Off", "labels: gpu", "labels: [22.04, true]", "max: '3'", "max:", "resources: {cpus: .5, memory: 4294967296}", "idle_timeout: 1H 30m",
		"docker_in_jobs: yes", "backend: Docker", "env: [A=b, C, {D: 1}]", "env: {A: {file: f}, B: '', C: {env: D}}", "env: A=b",
		"caches: [tools, 'npm:~/.npm']", "caches: {tools: , go: {path: /go, max_size: 1g}}", "admission: {cost: 2, weight: 3}",
		"schedule: {match: {day: mon-fri, time: ['8:00', '19:00']}, hot: 1}", "docker: {pids: -1, gpus: [0, 1], dns: 'a,b', tmpfs: /tmp}",
		"docker: {mounts: [/a, {type: bind, source: /b, read_only: true}], ulimits: {nofile: {soft: 1}, core: 0}, extra_hosts: 'a:b'}",
		"docker: {proxy: {env: P}, sidecar: {daemon_json: {debug: true}}}", "docker: {proxy: {http: {file: f}, no_proxy: [a]}}",
	)) {
		require.NoError(t, loadError(text), text)
		require.NoError(t, validate(text), text)
	}
	for _, text := range slices.Concat([]string{"github: {url: github.com/acme}", "profiles: [p]"}, top(
		"mirror: 50GiB", "mirror: [on]", "mirror: {size: 1g}",
		"profile: {}", "listen: 8484", "history: {max_age: soon}", "admission: {budget: lots}", "admission: {budget: {memory: [1]}}",
		"alerts: {url_env: A, on: [fire]}", "alerts: {url_env: A, format: xml}", "github: {token_env: $A}", "github: {token: a}",
		"github: {app: {client_id: a}}", "github: {token_command: {a: b}}",
	), inProfile(
		"mirror: {max_size: 1g}", "maxx: 1", "max: many", "max: 1.5", "backend: podman", "idle_timeout: 90", "resources: {memory: 4 gigs}", "resources: 2", "labels: {a: b}",
		"docker_in_jobs: maybe", "admission: {weight: 0}", "env: {A: {vault: b}}", "docker: {mounts: [{src: /a}]}", "schedule: [{match: {days: mon}}]",
	)) {
		require.Error(t, loadError(text), text)
		require.Error(t, validate(text), text)
	}
	for _, text := range slices.Concat(top("shutdown: later", "instance: a b"), inProfile("hot: -1")) { // the manager refuses these
		require.Error(t, validate(text), text)
	}
}
