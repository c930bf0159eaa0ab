package config

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAProfileInheritsWhatIsSafeToInherit(t *testing.T) {
	const (
		one = "{url: github.com/acme, token_env: TOP, allow_public: true, ca_file: /ca}"
		two = "[{url: github.com/acme, token_env: ACME}, {url: github.com/acme2, token_env: ACME2}]"
		app = "{url: github.com/acme, app: {client_id: x, installation_id: 7, private_key_file: /key}}"
	)
	for _, c := range []struct {
		top, own string
		want     []string
	}{
		{one, "", []string{"https://github.com/acme TOP 0 true /ca"}},
		{one, "{url: github.com/acme/app}", []string{"https://github.com/acme/app TOP 0 false /ca"}},
		{one, "{token_env: OWN, allow_public: false}", []string{"https://github.com/acme OWN 0 false /ca"}},
		{one, "{url: git.test/acme, token_file: /own}", []string{"https://git.test/acme /own 0 false "}},
		{two, "", []string{"https://github.com/acme ACME 0 false ", "https://github.com/acme2 ACME2 0 false "}},
		{two, "{url: github.com/acme2/app}", []string{"https://github.com/acme2/app ACME2 0 false "}},
		{app, "{url: [github.com/acme/a, github.com/other]}", []string{"https://github.com/acme/a /key 7 false ", "https://github.com/other /key 0 false "}},
		{"", "{url: git.test/acme}", []string{"https://git.test/acme GITHUB_TOKEN 0 false "}},
		{"{token_env: TOP}", "{url: git.test/acme}", []string{"https://git.test/acme TOP 0 false "}},
	} {
		d, _ := load(t, "github: "+c.top+"\nprofiles:\n  a:\n    github: "+c.own)
		var got []string
		for _, s := range d.Sites().ByProfile[0] {
			secret := cmp.Or(Path(s.Credential.TokenEnv), s.Credential.TokenFile, s.Credential.App.PrivateKeyFile)
			got = append(got, fmt.Sprintf("%s %s %d %t %s", s.URL, secret, s.Credential.App.InstallationID, s.AllowPublic, s.CAFile))
		}
		assert.Equal(t, c.want, got)
		assert.NoError(t, d.Err())
	}
}

func TestFaultsOfScopes(t *testing.T) {
	for text, want := range map[string]string{
		"github: {url: github.com/acme}\nprofiles: {a: {github: {url: github.com.test/acme}}}": "f.yml:2:16: profiles.a.github is on github.com.test, but the top-level credential is for another host",
		"profiles: {a: {github: {url: [a.test/x, b.test/x]}}}":                                 "is on b.test",
		"profiles: {a: , b: }": "f.yml:1:1: github.url is missing",
		"github: [{url: a.test/x}, {token_env: B}]\nprofiles: {a: }":            "f.yml:1:27: github[1].url is missing",
		"github: {url: a.test/x, token_env: A, token_file: b}\nprofiles: {a: }": "github has more than one credential",
		"github: {url: a.test/x, app: {client_id: x}}\nprofiles: {a: }":         "f.yml:1:25: github.app.private_key_file is missing",
	} {
		assert.Contains(t, faultsOf(t, text), want)
		assert.NotContains(t, faultsOf(t, text), "\n")
	}
}
