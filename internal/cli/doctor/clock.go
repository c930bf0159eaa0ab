package doctor

import (
	"fmt"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
	"github.com/pitcrew/pitcrew/internal/timing"
)

const (
	// warningSkew is more than a synchronized clock ever drifts.
	warningSkew = 30 * time.Second
	// maxAppLead is how far ahead a host may be before GitHub refuses what it signs as an App.
	maxAppLead = 90 * time.Second
	// maxRunnerSkew is how far off a worker may be before its runner cannot sign in.
	maxRunnerSkew = 5 * time.Minute
)

func judgeClock(stamp *scaleset.Stamp, isApp bool) Finding {
	if stamp == nil {
		return Finding{Check: Clock, Verdict: Unknown, Detail: "GitHub's answers have no date", Remedy: "compare `date -u` with a clock that you trust"}
	}
	// The date was cut to a whole second.
	lead := -timing.Ahead(stamp.Date, stamp.Sent.Truncate(time.Second), stamp.Received)
	f := judgeSkew("this host's clock", "GitHub's", lead, "turn on time synchronization, as with `timedatectl set-ntp true`")
	if isApp && lead > maxAppLead {
		f.Verdict = Fault
	}
	return f
}

func judgeSkew(clock, reference string, lead time.Duration, remedy string) Finding {
	if lead.Abs() < warningSkew {
		return pass(Clock, "%s agrees with %s", clock, reference)
	}
	verdict, side := Warning, "ahead of"
	if lead.Abs() >= maxRunnerSkew {
		verdict = Fault
	}
	if lead < 0 {
		side = "behind"
	}
	// Rounding gives every scope the same message, so that the findings are merged.
	return Finding{Check: Clock, Verdict: verdict, Remedy: remedy,
		Detail: fmt.Sprintf("%s is about %v %s %s", clock, lead.Abs().Round(10*time.Second), side, reference)}
}
