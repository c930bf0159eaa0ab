package github_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/github"
)

func TestEverySpellingOfAScopeHasOneCanonicalURL(t *testing.T) {
	for want, spellings := range map[string][]string{
		"https://github.com/acme/app": {
			"github.com/acme/app", " HTTPS://WWW.GitHub.com/Acme/App/ \r\n", "\uFEFF<https://github.com/acme/app>",
			"https://github.com:443//acme/app.git/", "github.com:443/acme/app", "git@github.com:acme/app.git", "github.com:acme/app",
			"ssh://git@github.com/acme/app.git", "ssh://git@ssh.github.com:443/acme/app", "git://github.com/acme/app",
			"https://github.com/acme/app/tree/main/docs", "github.com/acme/app/actions?query=a%zz&u=https://x", "github.com/acme/app#readme",
			"https://github.com/acme/app/blob/main/100%.md", "https://me:hunter2@github.com/acme/app", "me:hunter2@github.com/acme/app",
		},
		"https://github.com/acme": {
			"github.com/ACME/", "github.com/orgs/acme", "github.com/orgs/acme/people", "github.com/acme?tab=repositories",
			"https://github.com/organizations/acme/settings/actions/runners",
		},
		"https://github.com/123/.github":        {"git@github.com:123/.github.git"},
		"https://github.com/enterprises/big":    {"github.com/Enterprises/Big/settings/actions"},
		"https://corp.ghe.com/acme/app":         {"corp@corp.ghe.com:acme/app.git"},
		"https://git.example.com:8443/acme/app": {"git.example.com:8443/acme/app"},
		"https://git.example.com/acme/app":      {"ssh://git@git.example.com:2222/acme/app"},
		"https://forge/acme":                    {"git@forge:acme"},
		"http://127.0.0.1:8080/acme":            {"http://127.0.0.1:8080/acme/"},
		"http://[::1]:8080/acme":                nil,
		"http://github.localhost/acme":          {"http://github.localhost:80/acme"},
	} {
		for _, text := range append(spellings, want) {
			got, err := github.ParseURL(text)
			require.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestBadURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	for text, want := range map[string]string{
		" ":                                     "empty",
		"acme/hunter2":                          "no host",
		"ghp_hunter2":                           "no host",
		"https:///acme":                         "no host",
		"https://hunter2@github.com":            "names no repository",
		"github.com/orgs":                       "names no repository",
		"github.com/settings/tokens":            "names no repository",
		"http://me:hunter2@github.com/acme":     "write https://",
		"http://localhost.example.com/acme":     "write https://",
		"ftp://github.com/acme":                 "does not start with https://",
		"https://api.github.com/repos/acme/app": "API",
		"https://git.example.com/api/v3/orgs/a": "API",
		"https://me:hunter2/x@github.com/acme":  "malformed",
		"https://me:12/hunter2@github.com/acme": "does not allow",
		"github.com/acme/..":                    "does not allow",
		"github.com/acme/my app":                "does not allow",
	} {
		_, err := github.ParseURL(text)
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
