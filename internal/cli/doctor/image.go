package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/docker/docker/api/types/versions"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/backend/runnerage"
)

// newestRunner returns the highest version that any site offers, or "".
func newestRunner(sites []siteFacts) (newest string) {
	for _, site := range sites {
		if versions.GreaterThan(site.runner, newest) {
			newest = site.runner
		}
	}
	return newest
}

func judgeImage(image backend.ImageSurvey, currentRunner string, now time.Time) []Finding {
	const fallback = "check the image's name, and that the backend can fetch it"
	switch {
	case image.Missing != nil:
		return append(skip(Image, Runner), FromError(Image, Fault, image.Missing, fallback)...)
	case image.Unproven != nil:
		return append(skip(Image, Runner), FromError(Image, Unknown, image.Unproven, fallback)...)
	}
	findings := fromLines(Image, Warning, image.Warnings, fallback)
	if findings == nil {
		findings = []Finding{pass(Image, "%s %s", image.Name, image.Where)}
	}
	switch {
	case image.Unusable != nil:
		return slices.Concat(findings, FromError(Runner, Fault, image.Unusable, "use an image that has GitHub's runner"))
	case image.Unseen != nil:
		return slices.Concat(findings, FromError(Runner, Unknown, image.Unseen, "run doctor again once the backend answers"))
	}
	return append(findings, judgeAge(image, currentRunner, now))
}

// judgeAge compares versions if both are known, and otherwise uses the image's date.
// An old runner is only a warning: once GitHub refuses it, a manager has each one update itself.
func judgeAge(image backend.ImageSurvey, current string, now time.Time) Finding {
	stale := Finding{Check: Runner, Verdict: Warning,
		Remedy: "pull or build a newer image: GitHub refuses a runner 30 days after a newer one is released, and each worker must then update first"}
	compared := image.Runner != "" && current != ""
	created := image.Created.UTC().Format(time.DateOnly)
	switch {
	case compared && versions.LessThan(image.Runner, current):
		stale.Detail = fmt.Sprintf("the image has runner %s, and GitHub offers %s", image.Runner, current)
	case compared:
		return pass(Runner, "the image has runner %s, which is current", image.Runner)
	case image.Created.IsZero():
		return Finding{Check: Runner, Verdict: Unknown, Detail: "the image has a runner, but its version and age are unknown",
			Remedy: "compare `bin/Runner.Listener --version` in the image with GitHub's latest release"}
	case runnerage.IsOld(image.Created, now):
		stale.Detail = "the image was created on " + created + ", more than 30 days ago"
	default:
		return pass(Runner, "the image has a runner, and was created on %s", created)
	}
	return stale
}
