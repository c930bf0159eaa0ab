package scaleset

import (
	"net/url"
	"strconv"
)

// Saved is what a listener has a manager remember for the next one.
type Saved struct {
	Set     int64
	Session string // empty once it is closed
	Labels  string // the digest of the labels that the set was made for; empty if unknown
}

// ParseSaved reads anything but its own version as nothing saved, which costs
// no more than the wait for a session to lapse.
func ParseSaved(text string) Saved {
	v, _ := url.ParseQuery(text)
	set, err := strconv.ParseInt(v.Get("set"), 10, 64)
	if err != nil || set <= 0 || v.Get("v") != "1" {
		return Saved{}
	}
	return Saved{Set: set, Session: v.Get("session"), Labels: v.Get("labels")}
}

func (s Saved) String() string {
	if s.Set == 0 {
		return ""
	}
	return "v=1&" + url.Values{"set": {strconv.FormatInt(s.Set, 10)}, "session": {s.Session}, "labels": {s.Labels}}.Encode()
}
