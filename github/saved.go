package github

import (
	"net/url"
	"strconv"
)

// saved is the content of Report.Saved.
type saved struct {
	set     int64
	session string // empty once it is closed
	labels  string // the digest of the labels that the set was made for; empty if unknown
}

// parseSaved reads anything but its own version as nothing saved, which costs
// no more than the wait for a session to lapse.
func parseSaved(text string) saved {
	v, _ := url.ParseQuery(text)
	set, err := strconv.ParseInt(v.Get("set"), 10, 64)
	if err != nil || set <= 0 || v.Get("v") != "1" {
		return saved{}
	}
	return saved{set: set, session: v.Get("session"), labels: v.Get("labels")}
}

func (s saved) String() string {
	if s.set == 0 {
		return ""
	}
	return "v=1&" + url.Values{"set": {strconv.FormatInt(s.set, 10)}, "session": {s.session}, "labels": {s.labels}}.Encode()
}
