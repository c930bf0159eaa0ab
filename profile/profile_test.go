package profile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/profile"
)

func TestSecretIsMaskedHoweverItIsPrinted(t *testing.T) {
	secret := profile.NewSecret("hunter2")
	holder := struct{ Shown, hidden profile.Secret }{secret, secret}

	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&out, verb+verb, secret, holder)
	}
	require.NoError(t, json.NewEncoder(&out).Encode(holder))
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "secret", secret, "holder", holder)

	assert.NotContains(t, out.String(), "hunter2")
	assert.Equal(t, "hunter2", secret.Reveal())
	assert.Empty(t, profile.Secret{}.Reveal())
}

func TestCostDefaultsToResourcesQuantityByQuantity(t *testing.T) {
	spec := profile.Spec{
		Resources: profile.Resources{CPUs: 2, Memory: 4 << 30},
		Admission: profile.Admission{Cost: profile.Quantities{profile.CPUs: 1.5, "gpus": 1}},
	}
	assert.Equal(t, "1.5 cpus, 1 gpus, 4GiB memory, 1 unit", spec.WithDefaults().Admission.Cost.String())
	assert.Len(t, spec.Admission.Cost, 2, "the caller's map is untouched")
}

func TestLabelsStartWithTheNameAndDoNotRepeat(t *testing.T) {
	spec := profile.Spec{Name: "small", Labels: []string{"Linux", "SMALL", "linux", "x64"}}
	assert.Equal(t, []string{"small", "Linux", "x64"}, spec.AllLabels())
}

func TestValidateNamesTheField(t *testing.T) {
	for field, spec := range map[string]profile.Spec{
		"labels":             {Labels: []string{"linux, x64"}},
		"resources.cpus":     {Resources: profile.Resources{CPUs: math.NaN()}},
		"resources.memory":   {Resources: profile.Resources{Memory: -1}},
		"admission.cost":     {Admission: profile.Admission{Cost: profile.Quantities{"gpus": math.Inf(1)}}},
		"admission.reserved": {Admission: profile.Admission{Reserved: -1}},
		"preinstall":         {Preinstall: profile.Hook{Script: strings.Repeat("x", 40_000)}},
		"idle_timeout":       {IdleTimeout: -time.Second},
	} {
		spec.Name = "linux"
		var fault *profile.FieldError
		require.ErrorAs(t, profile.Validate(profile.Fixed(spec, profile.Capacity{Max: 1}), time.Time{}), &fault, field)
		assert.Equal(t, field, fault.Field)
	}
	assert.NoError(t, profile.Validate(profile.Fixed(profile.Spec{Name: "linux"}, profile.Capacity{}), time.Time{}))
}
