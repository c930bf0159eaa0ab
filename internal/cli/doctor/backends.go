package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/lifecycle/plan"
	"github.com/pitcrew/pitcrew/profile"
)

// locationFacts is what an engine, a swarm or a Tart home says.
type locationFacts struct {
	name     string
	profiles []profileFacts
	// size is nil if no backend reported it. free is nil if no backend has a disk.
	size profile.Quantities
	free *result[int64]
}

type profileFacts struct {
	Profile
	backend.Survey
	size  profile.Quantities // nil if unknown
	trial trialFacts
}

func (p profileFacts) answers() bool { return p.Backend != nil && p.Down == nil }

func surveyLocations(ctx context.Context, profiles []Profile) (locations []locationFacts) {
	for _, p := range inParallel(profiles, func(p Profile) profileFacts { return surveyProfile(ctx, p) }) {
		i := slices.IndexFunc(locations, func(location locationFacts) bool { return location.name == p.Location })
		if i < 0 {
			i = len(locations)
			locations = append(locations, locationFacts{name: p.Location})
		}
		locations[i].profiles = append(locations[i].profiles, p)
		locations[i].size = plan.Larger(locations[i].size, p.size)
	}
	return inParallel(locations, func(location locationFacts) locationFacts {
		// A remote engine's disk is measured by a command in a profile's image. If that fails, try the next image.
		for _, p := range location.profiles {
			needsReading := location.free == nil || (location.free.err != nil && !errors.Is(location.free.err, errTimedOut))
			if p.FreeDisk != nil && needsReading {
				location.free = new(withTimeout(ctx, p.FreeDisk))
			}
		}
		return location
	})
}

func surveyProfile(ctx context.Context, p Profile) profileFacts {
	f := profileFacts{Profile: p}
	if p.Backend == nil {
		return f
	}
	report := withTimeout(ctx, func(ctx context.Context) (backend.Survey, error) {
		report := p.Backend.Survey(ctx, p.Spec().WithDefaults())
		return report, report.Down
	})
	f.Survey = report.value
	f.Down = report.err
	if f.Down == nil {
		f.size = withTimeout(ctx, p.Backend.Size).value
	}
	return f
}

func judgeLocation(location locationFacts, floor int64, currentRunner string, now time.Time) (findings []Finding) {
	for _, p := range location.profiles {
		name := p.Spec().Name
		findings = append(findings, withSubject(name, judgeProfile(p, currentRunner, now)...)...)
		findings = append(findings, withSubject(name, judgeTrial(p)...)...)
		if p.answers() {
			findings = append(findings, withSubject(name, judgeDisk(location.free, cmp.Or(floor, plan.DefaultMinFreeDisk)))...)
		}
	}
	return findings
}

func judgeProfile(p profileFacts, currentRunner string, now time.Time) []Finding {
	switch {
	case p.Backend == nil:
		return skip(Config, Backend, Limits, Network, Image, Runner, Disk)
	case p.Down != nil:
		return append(skip(Backend, Limits, Network, Image, Runner, Disk), FromError(Backend, Fault, p.Down, "check that "+p.Location+" is running and answers")...)
	}
	image := judgeImage(p.Image, currentRunner, now)
	if err := p.trial.resolveErr; err != nil && p.cannotConfine() == nil {
		image = append(skip(Image, Runner), fromFailure(Image, err, "correct the profile's image, build, packages or verify"))
	}
	findings := slices.Concat([]Finding{pass(Backend, "%s answers", p.Product)}, judgeLimits(p.Survey), judgeNetwork(p), image)
	if p.Ahead != nil {
		// A VM's clock may stand still while its host sleeps.
		if skew := judgeSkew("the engine's clock", "this host's", *p.Ahead, "restart the engine's VM, or turn on time synchronization on its host"); skew.Verdict != OK {
			findings = append(findings, skew)
		}
	}
	return findings
}

func judgeLimits(r backend.Survey) []Finding {
	findings := fromLines(Limits, Warning, r.Warnings, "enable the limit on the engine")
	if r.Unfit != nil {
		findings = append(findings, FromError(Limits, Fault, r.Unfit, "change the profile to fit its backend")...)
	}
	if findings == nil {
		return []Finding{pass(Limits, "the backend can give workers their resources")}
	}
	return findings
}

func judgeDisk(free *result[int64], floor int64) Finding {
	switch {
	case free == nil:
		return Finding{Check: Disk, Verdict: Unknown, Detail: "each node has a disk of its own", Remedy: "run `docker system df` on the nodes"}
	case free.err != nil:
		return Finding{Check: Disk, Verdict: Unknown, Detail: free.err.Error(), Remedy: "run `df` on the backend's host"}
	}
	has := units.BytesSize(float64(free.value)) + " is free"
	f := Finding{Check: Disk, Remedy: "free some space, for example by removing old images, or lower min_free_disk"}
	switch {
	case free.value < floor:
		f.Verdict = Fault
		f.Detail = fmt.Sprintf("%s, and no worker starts below %s", has, units.BytesSize(float64(floor)))
	case free.value/2 < floor:
		f.Verdict = Warning
		f.Detail = fmt.Sprintf("%s, close to the %s below which no worker starts", has, units.BytesSize(float64(floor)))
	default:
		return pass(Disk, "%s", has)
	}
	return f
}
