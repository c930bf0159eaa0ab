package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPeersAsPeopleTypeThemReadAlike(t *testing.T) {
	for _, text := range []string{
		"http://build-02:8484", "[build-02]", "[Build-02:8484]", "['HTTP://build-02:8484/ ']", "[{url: build-02}]", "{url: build-02}",
		"['http://build-02:8484/s/ABCDEFGHIJKLMNOPQRSTUVWXYZ/hosts#main']",
	} {
		d, _ := load(t, clean+"peers: "+text)
		assert.Equal(t, Peers{{URL: "http://build-02:8484"}}, d.Peers, text)
	}
	d, _ := load(t, clean+"peers: ['[fd00::2]', {url: 'https://ci.test/mac/', token_env: MAC}]")
	assert.Equal(t, Peers{{URL: "http://[fd00::2]:8484"}, {URL: "https://ci.test/mac", TokenEnv: "MAC"}}, d.Peers)
	assert.Contains(t, d.Masked(), "url: https://ci.test/mac")
}

func TestAPeerAtThePortOfTLSIsNotSentItsTokenUnencrypted(t *testing.T) {
	d, _ := load(t, clean+"peers: [ci.test:443]")
	assert.Equal(t, Peers{{URL: "https://ci.test:443"}}, d.Peers)
}

func TestFaultsInPeersNameTheWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"[a, 'http://a:8484/']":                   "peers[1] has the same address",
		"a, b":                                    "each peer as an item",
		"['a:99999']":                             "is not an address",
		"['ssh://a']":                             "http:// or https://",
		"['http://hunter2@a']":                    "has a login or a query",
		"['http://a/sign-in?code=hunter2']":       "has a login or a query",
		"[{token_env: A}]":                        "peers.url is missing",
		"[{url: a, token: hunter2}]":              "token_env",
		"[{url: a, token_env: A, token_file: a}]": "keep one",
		"[" + strings.Repeat("a,", 64) + "a]":     "has 65 entries, and the limit is 64",
	} {
		faults := faultsOf(t, clean+"peers: "+text)
		assert.Contains(t, faults, want)
		assert.NotRegexp(t, "hunter2|\n", faults)
	}
}

func TestARepositoryCannotSetPeers(t *testing.T) {
	d, _ := load(t, clean)
	d.AddRemote("remote.yml", "profiles: {}\npeers: [elsewhere]")
	assert.Empty(t, d.Peers)
	assert.ErrorContains(t, d.Err(), "peers cannot be set from a repository")
}
