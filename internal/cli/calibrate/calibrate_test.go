package calibrate_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/cli/calibrate"
	"github.com/pitcrew/pitcrew/lifecycle"
	"github.com/pitcrew/pitcrew/lifecycle/history"
	"github.com/pitcrew/pitcrew/profile"
)

const gib = 1 << 30

// A batch is jobs that are all alike, and run at once. Memory is in GiB.
type batch struct {
	n                      int
	cpus, memory           float64
	cpuLimit, memoryLimit  float64
	throttled, killed, nap bool
}

func record(e *calibrate.Evidence, name string, batches ...batch) *calibrate.Evidence {
	for hour, b := range batches {
		u := history.Use{Profile: name, Started: time.Unix(int64(hour)*3600, 0), Resources: amounts(b.cpuLimit, b.memoryLimit)}
		if u.Ended = u.Started.Add(time.Hour); !b.nap {
			u.PeakMemory, u.PeakCPUs, u.MeanCPUs, u.Throttled = new(int64(b.memory*gib)), &b.cpus, new(b.cpus/2), new(0.0)
		}
		if b.throttled {
			u.Throttled = new(0.5)
		}
		if b.killed {
			u.Cause = lifecycle.CauseOutOfMemory
		}
		for range b.n {
			e.Add(u)
		}
	}
	return e
}

func amounts(cpus, memory float64) profile.Quantities {
	return profile.Quantities{profile.CPUs: cpus, profile.Memory: memory * gib}
}

func sized(name string, cpus, memory float64) calibrate.Profile {
	return calibrate.Profile{Spec: profile.Spec{Name: name, Resources: profile.Resources{CPUs: cpus, Memory: int64(memory * gib)}}, Local: true}
}

func proposed(f calibrate.Finding) string {
	words := []string{"-", "-"}
	for i, q := range []string{profile.CPUs, profile.Memory} {
		if n := f.Of(q).Proposed; n != nil {
			words[i] = calibrate.Spell(q, *n)
		}
	}
	return strings.Join(words, " ")
}

func TestProposals(t *testing.T) {
	light := func(n int) batch { return batch{n: n, cpus: 1, memory: 2, cpuLimit: 4, memoryLimit: 8} }
	starved := batch{n: 20, cpus: 4, memory: 5, cpuLimit: 4, memoryLimit: 8, throttled: true, killed: true}
	oldKill := batch{n: 1, cpus: 1, memory: 3, cpuLimit: 4, memoryLimit: 4, killed: true}
	type config = *calibrate.Config
	for name, c := range map[string]struct {
		jobs         []batch
		edit         func(config)
		want, reason string
	}{
		"headroom":               {[]batch{light(20)}, nil, "1.25 2.5GiB", "plus 25%"},
		"too few":                {[]batch{light(19), {n: 50, nap: true}}, nil, "- -", "20 are needed"},
		"one heavy job":          {[]batch{light(19), {n: 1, cpus: 3, memory: 4}}, nil, "1.25 5GiB", "highest peak"},
		"a burst raises nothing": {[]batch{{n: 20, cpus: 4, memory: 7, cpuLimit: 4, memoryLimit: 8}}, nil, "4 8.75GiB", "not raised"},
		"held at the limit":      {[]batch{starved}, nil, "6 12GiB", "20 killed at this limit"},
		"killed before a sample": {[]batch{{n: 20, memoryLimit: 8, killed: true, nap: true}}, nil, "- 12GiB", "1.5 times"},
		"a raise is being tried": {[]batch{light(20), oldKill, light(19)}, nil, "1.25 8GiB", "not lowered: 1 killed"},
		"an old kill is a bound": {[]batch{oldKill, light(20)}, nil, "1.25 5GiB", "highest peak"},
		"room for the runner":    {[]batch{{n: 20, cpus: 0.01, memory: 0.01}}, nil, "0.5 512MiB", "the runner needs"},
		"hooks are not measured": {[]batch{light(20)}, func(c config) { c.Profiles[0].Unsampled = "preinstall" }, "1.25 8GiB", "preinstall"},
		"a sidecar takes half":   {[]batch{light(20)}, func(c config) { c.Profiles[0].HasSidecar = true }, "2.5 5GiB", "doubled"},
		"a sidecar's part is added": {[]batch{light(20)}, func(c config) {
			c.Profiles[0].HasSidecar = true
			c.Profiles[0].SidecarPart.Memory = 4 << 30
		}, "2.5 6.5GiB", "the 4GiB that docker.sidecar.resources"},
		"an image's least size":   {[]batch{light(20)}, func(c config) { c.Profiles[0].VM = true }, "4 8GiB", "VM's image"},
		"no limits yet":           {[]batch{{n: 20, cpus: 1, memory: 2}}, func(c config) { c.Profiles[0] = sized("p", 0, 0) }, "1.25 2.5GiB", "p95"},
		"a small host":            {[]batch{starved}, func(c config) { c.Host = amounts(5, 10) }, "5 9GiB", "the host's CPUs"},
		"an engine elsewhere":     {[]batch{starved}, func(c config) { c.Profiles[0].Local = false }, "4 12GiB", "is unknown"},
		"a budget that stays":     {[]batch{starved}, func(c config) { c.Budget, c.Only = amounts(5, 9), "p" }, "5 9GiB", "fit in the budget"},
		"an unknown auto budget":  {[]batch{starved}, func(c config) { c.AutoBudget, c.Host = true, nil }, "4 8GiB", "fit in the budget"},
		"a cost that is set free": {[]batch{starved}, func(c config) { c.Budget, c.Only, c.Profiles[0].Admission.Cost = amounts(1, 1), "p", amounts(1, 1) }, "6 12GiB", "cost stays"},
	} {
		t.Run(name, func(t *testing.T) {
			config := calibrate.Config{Profiles: []calibrate.Profile{sized("p", 4, 8)}, Host: amounts(16, 64)}
			if c.edit != nil {
				c.edit(&config)
			}
			f := record(new(calibrate.Evidence), "p", c.jobs...).Propose(config).Profiles[0]
			assert.Equal(t, c.want, proposed(f))
			assert.Contains(t, fmt.Sprint(f.CPUs.Reasons, f.Memory.Reasons), c.reason)
		})
	}
}

func TestPercentilesLeaveOutJobsWithNoSample(t *testing.T) {
	batches := []batch{{n: 7, nap: true}}
	for n := 100.0; n > 0; n-- {
		batches = append(batches, batch{n: 1, cpus: n, memory: n, throttled: n > 97, killed: n > 98})
	}
	f := record(new(calibrate.Evidence), "p", batches...).Propose(calibrate.Config{Profiles: []calibrate.Profile{sized("p", 0, 0)}}).Profiles[0]
	assert.Equal(t, []int{107, 7, 2, 3}, []int{f.Jobs, f.Unmeasured, f.OutOfMemory, f.Throttled})
	assert.Equal(t, &calibrate.Spread{Jobs: 100, P50: 25, P95: 47.5, Max: 50}, f.MeanCPUs)
	assert.Equal(t, &calibrate.Spread{Jobs: 100, P50: 50 * gib, P95: 95 * gib, Max: 100 * gib}, f.PeakMemory)
}

func TestABudgetIsProposedOnlyWhereItIsMissingOrDoesNotFit(t *testing.T) {
	evidence := record(new(calibrate.Evidence), "p", batch{n: 20, cpus: 1, memory: 4, cpuLimit: 2, memoryLimit: 4, killed: true}, batch{n: 5, nap: true})
	for reason, c := range map[string]struct {
		budget profile.Quantities
		want   string
	}{
		"nothing limits":   {nil, "14.25 cpus, 57.5GiB memory"},
		"it fits":          {amounts(16, 8), ""},
		"more cpus than":   {amounts(32, 8), "14.25 cpus"},
		"need more memory": {amounts(4, 4), "57.5GiB memory"},
		"than the host":    {amounts(4, 100), "57.5GiB memory"},
		"does not count":   {profile.Quantities{profile.Units: 4}, ""},
	} {
		b := evidence.Propose(calibrate.Config{Profiles: []calibrate.Profile{sized("p", 2, 4)}, Budget: c.budget, Host: amounts(16, 64)}).Budget
		assert.Equal(t, c.want, b.Proposed.String(), reason)
		assert.Contains(t, b.Reason, reason)
		assert.Equal(t, amounts(20*1.25, 20*6), b.Busiest)
	}
}

func TestNoProposalLeavesAProfileUnableToStart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	chance := func() bool { return random.IntN(3) == 0 }
	for range 500 {
		var evidence calibrate.Evidence
		config := calibrate.Config{Host: amounts(float64(8+random.IntN(16)), float64(8+random.IntN(32))), Budget: amounts(4, 4)}
		for n := range 3 {
			size := float64(1 + random.IntN(4))
			p := sized(fmt.Sprint(n), size, size)
			if p.Admission.Reserved = random.IntN(3); chance() {
				p.Locked = "it is elsewhere"
			}
			config.Profiles = append(config.Profiles, p)
			config.Budget[profile.CPUs] += size * float64(p.Admission.Reserved)
			config.Budget[profile.Memory] += size * float64(p.Admission.Reserved) * gib
			record(&evidence, p.Name, batch{n: 20, cpus: size * random.Float64(), memory: size * random.Float64(), cpuLimit: size, memoryLimit: size, killed: chance(), throttled: chance()})
		}
		if chance() {
			config.BudgetLocked = "it is shared"
		}
		report := evidence.Propose(config)
		for q, budget := range config.Budget {
			var reserved, largestOther float64
			for i, p := range config.Profiles {
				cost := *report.Profiles[i].Of(q).Proposed
				if p.Locked != "" {
					cost = *report.Profiles[i].Of(q).Limit
				}
				if reserved += cost * float64(p.Admission.Reserved); p.Admission.Reserved == 0 {
					largestOther = max(largestOther, cost)
				}
			}
			if changed, ok := report.Budget.Proposed[q]; ok {
				budget = changed
			}
			require.LessOrEqual(t, reserved+largestOther, budget, "%+v", config)
		}
	}
}

func TestMissingLimitsAndAMissingBudgetAreAdded(t *testing.T) {
	config := calibrate.Config{Profiles: []calibrate.Profile{sized("p", 0, 0)}, Host: amounts(10, 20)}
	_, edited := record(new(calibrate.Evidence), "p", batch{n: 20, cpus: 1, memory: 2}).Edit(config, []byte("listen: off\nprofiles:\n  p:\n    max: 2\n"))
	assert.Equal(t, "listen: off\nadmission: {budget: {cpus: 9, memory: 18GiB}}\nprofiles:\n  p:\n    max: 2\n    resources: {cpus: 1.25, memory: 2.5GiB}\n", string(edited))
}

func TestARaiseDoesNotCountOnAChangeThatCannotBeMade(t *testing.T) {
	const file = `x-size: &size {cpus: 4, memory: 8GiB}
admission: {budget: &all {cpus: 8, memory: 16GiB}}
profiles:
  idle: &idle {resources: *size, admission: {reserved: 1}}
  busy: {resources: *size}
x-copies: [*idle, *all]
`
	evidence := record(new(calibrate.Evidence), "idle", batch{n: 20, cpus: 1, memory: 1})
	record(evidence, "busy", batch{n: 20, cpus: 1, memory: 8, memoryLimit: 8, killed: true})
	config := calibrate.Config{Profiles: []calibrate.Profile{sized("idle", 4, 8), sized("busy", 4, 8)}, Budget: amounts(8, 16), Host: amounts(16, 64)}
	config.Profiles[0].Admission.Reserved = 1

	report, edited := evidence.Edit(config, []byte(file))
	assert.Equal(t, strings.Replace(file, "busy: {resources: *size}", "busy: {resources: {<<: *size, cpus: 1.25}}", 1), string(edited))
	assert.Contains(t, report.Profiles[0].Locked, "&idle")
	assert.Contains(t, report.Budget.Reason, "&all")
}

func TestOnlyAProfilesLatestJobsCount(t *testing.T) {
	var evidence calibrate.Evidence
	evidence.Add(history.Use{Profile: "linux", PeakMemory: new(int64(2))})
	for range calibrate.MaxJobs {
		evidence.Add(history.Use{Profile: "linux", PeakMemory: new(int64(1))})
	}
	report := evidence.Propose(calibrate.Config{Only: "linux", Profiles: []calibrate.Profile{{Spec: profile.Spec{Name: "linux"}}}})
	assert.Equal(t, &calibrate.Spread{Jobs: calibrate.MaxJobs, P50: 1, P95: 1, Max: 1}, report.Profiles[0].PeakMemory)
}
