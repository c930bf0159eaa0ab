package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
	"github.com/pitcrew/pitcrew/admission/admissiontest"
	"github.com/pitcrew/pitcrew/profile"
)

func Example() {
	main()
	// Output:
	// linux is withheld: on_battery
	// plugging in
	// the job succeeded
}

func TestAnOpenGateKeepsTheAdmitterContract(t *testing.T) {
	admissiontest.Run(t, admissiontest.Subject{
		Open: func(*testing.T) admission.Admitter { return newGate(admission.InMemory()) },
	})
}

func TestAShutGateChargesNothingNewAndWakesItsMembersWhenItOpens(t *testing.T) {
	g := newGate(admission.InMemory())
	g.setShut(true)
	m, err := g.Join(t.Context(), admission.JoinRequest{Owner: "laptop"})
	require.NoError(t, err)
	defer m.Close()
	unit := profile.Quantities{profile.Units: 1}
	state := admission.State{
		Budget:   profile.Quantities{profile.Units: 8},
		Policies: []admission.Policy{{Profile: "linux", Cost: unit, Max: 8}},
		Pools:    []admission.Pool{{Profile: "linux", Jobs: 3, Leases: []admission.Leases{{Cost: unit, Working: 2}}}},
	}

	decision, err := m.Sync(t.Context(), state)
	require.NoError(t, err)
	want := admission.Grant{Advertise: 2, Guarantee: admission.FairShare, Withheld: admission.Withheld{Reason: onBattery}}
	assert.Equal(t, want, decision.Grants[0])
	assert.InDelta(t, 2, decision.Budget[0].Held, 0)

	g.setShut(false)
	<-m.Changed()
	decision, err = m.Sync(t.Context(), state)
	require.NoError(t, err)
	assert.Equal(t, 3, decision.Grants[0].Start)
}
