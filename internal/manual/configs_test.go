package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/cli"
)

var (
	yamlBlock   = regexp.MustCompile("(?ms)^( *)```ya?ml\n(.*?)^ *```")
	hasProfiles = regexp.MustCompile(`(?m)^profiles(_from)?:`)
	hasGitHub   = regexp.MustCompile(`(?m)^github:`)
)

// configsIn returns a page's YAML blocks that have profiles or a github key, each made whole with the other.
func configsIn(page string) (configs []string) {
	for _, match := range yamlBlock.FindAllStringSubmatch(page, -1) {
		indent := match[1]
		text := strings.ReplaceAll("\n"+match[2], "\n"+indent, "\n")
		switch profiles, github := hasProfiles.MatchString(text), hasGitHub.MatchString(text); {
		case profiles && github:
			configs = append(configs, text)
		case profiles:
			configs = append(configs, text+"github: {url: https://github.com/acme}\n")
		case github:
			configs = append(configs, text+"profiles: {linux: {}}\n")
		}
	}
	return configs
}

func TestEveryConfigInTheDocsIsValid(t *testing.T) {
	pages := filesOf(t, os.DirFS(root), ".md")
	home := t.TempDir()
	t.Chdir(home)
	env := map[string]string{"HOME": home}

	checked := 0
	for name, page := range pages {
		for _, text := range configsIn(page) {
			require.NoError(t, os.WriteFile("pitcrew.yml", []byte(text), 0o600))
			var out strings.Builder
			status := cli.Main([]string{"validate"}, cli.Process{Stdout: &out, Stderr: &out, Getenv: func(name string) string { return env[name] }})
			assert.Zero(t, status, "%s:%s\n%s", name, text, &out)
			checked++
		}
	}
	assert.Greater(t, checked, 10)
}
