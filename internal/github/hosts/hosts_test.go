package hosts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/github/hosts"
)

func TestEachKindOfServerHasItsOwnAddresses(t *testing.T) {
	for _, c := range []struct {
		host, rest, graphQL string
		cloud, api          bool
	}{
		{"github.com", "api.github.com/", "api.github.com/graphql", true, false},
		{"www.github.com", "api.github.com/", "api.github.com/graphql", true, false},
		{"ssh.github.com", "api.github.com/", "api.github.com/graphql", true, false},
		{"api.github.com", "api.github.com/", "api.github.com/graphql", true, true},
		{"acme.ghe.com", "api.acme.ghe.com/", "api.acme.ghe.com/graphql", true, false},
		{"api.acme.ghe.com", "api.acme.ghe.com/", "api.acme.ghe.com/graphql", true, true},
		{"api.ghe.com", "api.api.ghe.com/", "api.api.ghe.com/graphql", true, false},
		{"github.localhost", "api.github.localhost/", "api.github.localhost/graphql", false, false},
		{"api.example.com:8443", "api.example.com:8443/api/v3/", "api.example.com:8443/api/graphql", false, false},
		{"notghe.com", "notghe.com/api/v3/", "notghe.com/api/graphql", false, false},
	} {
		site := hosts.Site(c.host)
		assert.Equal(t, "https://"+c.rest, hosts.REST("https", site).String())
		assert.Equal(t, "https://"+c.graphQL, hosts.GraphQL("https", site).String())
		assert.Equal(t, c.cloud, hosts.IsCloud(site), c.host)
		assert.Equal(t, c.api, hosts.IsAPI(c.host), c.host)
	}
}

func TestOnlyThisMachineMayUseHTTP(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1": true, "::1": true, "localhost": true, "github.localhost": true,
		"": false, "192.0.2.1": false, "localhost.example": false, "notlocalhost": false,
	} {
		assert.Equal(t, want, hosts.AllowsHTTP(host), host)
	}
}
