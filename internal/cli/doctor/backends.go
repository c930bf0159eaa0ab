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

// placeFacts is what an engine, a swarm or a Tart home says.
type placeFacts struct {
	name     string
	profiles []profileFacts
	// size is nil if no backend has told it, and free if none has a disk.
	size profile.Quantities
	free *fact[int64]
}

type profileFacts struct {
	Profile
	backend.Survey
	size  profile.Quantities // nil if unknown
	trial trialFacts
}

func (p profileFacts) answers() bool { return p.Backend != nil && p.Down == nil }

func surveyPlaces(ctx context.Context, profiles []Profile) (places []placeFacts) {
	for _, p := range each(profiles, func(p Profile) profileFacts { return surveyProfile(ctx, p) }) {
		i := slices.IndexFunc(places, func(place placeFacts) bool { return place.name == p.Place })
		if i < 0 {
			i, places = len(places), append(places, placeFacts{name: p.Place})
		}
		places[i].profiles, places[i].size = append(places[i].profiles, p), plan.Larger(places[i].size, p.size)
	}
	return each(places, func(place placeFacts) placeFacts {
		// An engine elsewhere is measured in a profile's image, which not every one can do.
		for _, p := range place.profiles {
			if p.FreeDisk != nil && (place.free == nil || place.free.err != nil && !errors.Is(place.free.err, errLate)) {
				place.free = new(learn(ctx, p.FreeDisk))
			}
		}
		return place
	})
}

func surveyProfile(ctx context.Context, p Profile) profileFacts {
	f := profileFacts{Profile: p}
	if p.Backend == nil {
		return f
	}
	report := learn(ctx, func(ctx context.Context) (backend.Survey, error) {
		report := p.Backend.Survey(ctx, p.Spec().WithDefaults())
		return report, report.Down
	})
	if f.Survey, f.Down = report.value, report.err; f.Down == nil {
		f.size = learn(ctx, p.Backend.Size).value
	}
	return f
}

func judgePlace(place placeFacts, floor int64, currentRunner string, now time.Time) (findings []Finding) {
	for _, p := range place.profiles {
		name := p.Spec().Name
		findings = append(findings, about(name, judgeProfile(p, currentRunner, now)...)...)
		findings = append(findings, about(name, judgeTrial(p)...)...)
		if p.answers() {
			findings = append(findings, about(name, judgeDisk(place.free, cmp.Or(floor, plan.DefaultMinFreeDisk)))...)
		}
	}
	return findings
}

func judgeProfile(p profileFacts, currentRunner string, now time.Time) []Finding {
	switch {
	case p.Backend == nil:
		return skip(Config, Backend, Limits, Network, Image, Runner, Disk)
	case p.Down != nil:
		return append(skip(Backend, Limits, Network, Image, Runner, Disk), FromError(Backend, Fault, p.Down, "check that "+p.Place+" is running and answers")...)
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

func judgeDisk(free *fact[int64], floor int64) Finding {
	switch {
	case free == nil:
		return Finding{Check: Disk, Verdict: Unknown, Detail: "each node has a disk of its own", Remedy: "run `docker system df` on the nodes"}
	case free.err != nil:
		return Finding{Check: Disk, Verdict: Unknown, Detail: free.err.Error(), Remedy: "run `df` on the backend's host"}
	}
	has := units.BytesSize(float64(free.value)) + " is free"
	f := Finding{Check: Disk, Remedy: "free some, such as old images, or lower min_free_disk"}
	switch {
	case free.value < floor:
		f.Verdict, f.Detail = Fault, fmt.Sprintf("%s, and no worker starts below %s", has, units.BytesSize(float64(floor)))
	case free.value/2 < floor:
		f.Verdict, f.Detail = Warning, fmt.Sprintf("%s, close to the %s below which no worker starts", has, units.BytesSize(float64(floor)))
	default:
		return pass(Disk, "%s", has)
	}
	return f
}
