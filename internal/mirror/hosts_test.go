package mirror

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAScopesOwnGitHubIsItsResultsService(t *testing.T) {
	for scope, addresses := range map[string]map[string]bool{
		"https://github.com/acme": {
			"https://results-receiver.actions.githubusercontent.com/":              true,
			"https://Results-Receiver.Actions.GithubUserContent.com":               true,
			"http://results-receiver.actions.githubusercontent.com/":               false,
			"https://results-receiver.actions.githubusercontent.com:8443/":         false,
			"https://me@results-receiver.actions.githubusercontent.com/":           false,
			"https://results-receiver.actions.githubusercontent.com.evil.example/": false,
			"https://evilactions.githubusercontent.com/":                           false,
			"https://raw.githubusercontent.com/":                                   false,
			"https://api.github.com/":                                              false,
			"https://192.0.2.1/":                                                   false,
		},
		"https://acme.ghe.com/acme": {
			"https://results-receiver.actions.acme.ghe.com/":   true,
			"http://results-receiver.actions.acme.ghe.com/":    false,
			"https://results-receiver.actions.globex.ghe.com/": false,
		},
		"https://git.corp.example/acme": {
			"https://git.corp.example/":                               true,
			"https://results.git.corp.example/":                       true,
			"https://git.corp.example:8443/":                          false,
			"https://vault.corp.example/":                             false,
			"https://results-receiver.actions.githubusercontent.com/": false,
		},
		"http://127.0.0.1:9000/acme": {"http://127.0.0.1:9000/": true, "http://127.0.0.1:9001/": false, "http://127.0.0.1/": false},
	} {
		for address, want := range addresses {
			site, err := url.Parse(scope)
			require.NoError(t, err)
			named, err := url.Parse(address)
			require.NoError(t, err)
			assert.Equal(t, want, isResultsService(site, named), "%s at %s", address, scope)
		}
	}
}
