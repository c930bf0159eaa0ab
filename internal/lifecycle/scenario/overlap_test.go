package scenario

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/profile"
)

func TestEveryOverlapIsNamedAndThoseWithSecretsComeFirst(t *testing.T) {
	const (
		choose   = ": put the profile's name in runs-on to choose"
		separate = ": remove these labels from each profile that holds secrets, and put its name in runs-on"
	)
	// Each profile is its name and then its labels. The one named signing holds secrets.
	for profiles, want := range map[string][]string{
		"a self-hosted linux; b linux self-hosted; c Self-Hosted linux; signing self-hosted linux": {
			"a job that asks for [self-hosted, linux] may run on profile signing (holds secrets), a, b or c" + separate,
		},
		"a mac; b mac; c linux; signing linux hsm": {
			"a job that asks for [linux] may run on profile signing (holds secrets) or c" + separate,
			"a job that asks for [mac] may run on profile a or b" + choose,
		},
		"a linux x64; b linux arm64; signing linux hsm": {
			"a job that asks for [linux] may run on profile signing (holds secrets), a or b" + separate,
		},
		"a; b a; signing A": {
			"the jobs of profile a may run on signing (holds secrets) or b, whose labels include that name: remove the label unless that is meant",
		},
		"a linux; signing hsm": nil,
	} {
		simulate(t, func(t *testing.T, w *world) {
			var all []profile.Profile
			for text := range strings.SplitSeq(profiles, ";") {
				words := strings.Fields(text)
				all = append(all, profile.Fixed(profile.Spec{Name: words[0], Labels: words[1:]}, profile.Capacity{Max: 1}))
			}
			config := w.config(all...)
			config.Pools[len(all)-1].HoldsSecrets = true
			assert.Equal(t, want, config.Warnings(), profiles)
		})
	}
}
