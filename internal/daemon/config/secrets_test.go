package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOrdinaryValuesAreNotTakenForSecrets(t *testing.T) {
	for _, keys := range []string{
		"image: ghcr.io/acme/highs_benchmark:1",
		"labels: [breakthroughs_research, laughs_internationalization, ghr_registry, github_pat_rotation]",
		"env: {SUITE: highs_benchmark}",
		"prerun: git clone https://x:$TOKEN@example.com/a.git",
		"prerun: 'git clone https://${USER}:${TOKEN:?}@example.com/a.git'",
		`prerun: 'curl https://x:"$TOKEN"@example.com https://x:$(token)@example.com'`,
		"prerun: git clone https://$TOKEN:x-oauth-basic@example.com/a.git",
		`preinstall: 'printf "https://%s:%s@example.com" "$USER" "$TOKEN"'`,
		"verify: [skopeo inspect docker://alpine:3@sha256:abcd]",
	} {
		assert.Empty(t, faultsOf(t, "github: {url: github.com/acme}\nprofiles:\n  a:\n    "+keys+"\n"), keys)
	}
}

func TestRealSecretsAreRefusedWhereverTheyStand(t *testing.T) {
	body := strings.Repeat("Sesame", 6)
	secrets := []string{
		"ghp_" + body, "gho_" + body, "ghu_" + body, "ghs_" + body, "ghr_" + body + body,
		"github_pat_" + body[:22] + "_" + body, "ghs_1234_eyJSesame.Sesame.Sesame",
		"https://x:Sesame@example.com", "https://$USER:Sesame@example.com", "https://x:Sesame$1@example.com",
		"https://Sesame:@example.com", "https://Sesame:x-oauth-basic@example.com",
		"https://x:$TOKEN@example.com https://x:Sesame@example.com",
	}
	for _, secret := range secrets {
		for _, before := range []string{"", "TOKEN=", "MY_", "x%3A", `printf \n`} {
			got := faultsOf(t, fmt.Sprintf("github: {url: github.com/acme}\nprofiles: {a: {prerun: '%s%s'}}\n", before, secret))
			assert.Contains(t, got, "profiles.a.prerun", before+secret)
			assert.NotContains(t, got, "Sesame")
		}
	}
}

func TestAFolderOfTheHostMayHoldSecretsOnEitherBackend(t *testing.T) {
	assert.True(t, Profile{Docker: Docker{Mounts: List[Mount]{{Source: "/srv/keys"}}}}.HoldsSecrets())
	assert.True(t, Profile{Tart: Tart{Shares: List[Share]{"/srv/keys:ro"}}}.HoldsSecrets())
	assert.False(t, Profile{}.HoldsSecrets())
}
