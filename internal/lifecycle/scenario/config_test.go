package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/profile"
)

func TestEveryFaultInAConfigIsReported(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(upTo("linux", 1), upTo("Linux", 1), upTo("no spaces", -1), upTo("twice", 1), upTo("twice", 1))
		config.Pools = append(config.Pools, pitcrew.Pool{Profile: upTo("bare", 1)})
		config.StateDir, config.Shutdown = "", "halt"
		_, err := pitcrew.New(config)
		for _, want := range []string{
			"state_dir is empty", `shutdown "halt" is unknown`, "profiles.Linux has the same name as another profile",
			"profiles.no spaces is not a usable name", "profiles.no spaces.max is -1", "profiles.twice is served twice", "pool 5 needs",
		} {
			assert.ErrorContains(t, err, want)
		}
	})
}

func TestEachPoolOfAProfileIsValidated(t *testing.T) {
	type cannotPark struct{ backend.Backend }
	simulate(t, func(t *testing.T, w *world) {
		with := func(c profile.Capacity) profile.Profile { return profile.Fixed(profile.Spec{Name: "linux"}, c) }
		parked := with(profile.Capacity{Max: 1, Stopped: 1})
		config := w.config(parked, parked, parked, with(profile.Capacity{Max: -1}))
		for i := range 2 {
			config.Pools[1+i].Backend = cannotPark{config.Pools[0].Backend}
		}
		err := config.Validate()
		require.ErrorContains(t, err, "profiles.linux.max is -1")
		assert.Equal(t, 1, strings.Count(err.Error(), "cannot keep stopped workers"), "pools that share a fault report it once")
	})
}

func TestLabelsThatContainAnothersDrawAWarning(t *testing.T) {
	labelled := func(name string, labels ...string) profile.Profile {
		return profile.Fixed(profile.Spec{Name: name, Labels: labels}, profile.Capacity{Max: 1})
	}
	simulate(t, func(t *testing.T, w *world) {
		assert.Empty(t, w.config(labelled("a", "linux", "x64"), labelled("b", "linux", "arm64"), labelled("c")).Warnings())

		warnings := w.config(labelled("small", "Linux"), labelled("gpu", "linux", "cuda")).Warnings()
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], "a job that asks for [Linux] may run on profile small or gpu")

		var alike []profile.Profile
		for i := range 1000 {
			alike = append(alike, labelled(fmt.Sprint("p", i), "self-hosted"))
		}
		assert.Len(t, w.config(alike...).Warnings(), 1, "profiles with the same labels draw one between them")
	})
}

func TestLabelsTypedWithoutCommasDrawAWarning(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		config := w.config(profile.Fixed(profile.Spec{Name: "a", Labels: []string{"self-hosted linux", "big disk"}}, profile.Capacity{Max: 1}))
		assert.Equal(t, []string{`profile a has "self-hosted linux" as one label: if you mean several, write [self-hosted, linux]`}, config.Warnings())
	})
}

func TestEveryOverlapIsNamedAndThoseWithSecretsComeFirst(t *testing.T) {
	const (
		choose   = ": to choose one, put the profile's name in runs-on"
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
			"the jobs of profile a may run on signing (holds secrets) or b, whose labels include that name: remove the label unless you intend that",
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
