package dockerhost

import (
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
)

// A Refusal is the reason why an engine could not pull an image, or look it up in its registry.
type Refusal int

// Unreachable stands for every error that is none of the others.
const (
	Unreachable Refusal = iota
	WrongPlatform
	Throttled
	// Denied is also what Docker Hub and others say of a repository that does not exist.
	Denied
	Unauthorized
	NotFound
	DiskFull
)

// RefusalOf goes by the text, as most of a registry's errors reach the client with no type.
// The classic image store quotes the registry's own message, and the containerd store its HTTP status.
func RefusalOf(err error) Refusal {
	text := strings.ToLower(err.Error())
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	switch {
	case says("no matching manifest", "no match for platform", "the specified platform"):
		return WrongPlatform
	case says("toomanyrequests", "too many requests"):
		return Throttled
	case says("denied"):
		return Denied
	case says("unauthorized", "auth credentials", "authentication required", "authorization failed", "forbidden"):
		return Unauthorized
	case cerrdefs.IsNotFound(err), says("not found", "manifest unknown", "name unknown"):
		return NotFound
	case says("no space left"):
		return DiskFull
	}
	return Unreachable
}

// Remedy says what to do about a refusal by the registry at domain.
func (r Refusal) Remedy(domain string) string {
	switch r {
	case WrongPlatform:
		return "set docker.platform to a platform that the image supports"
	case Throttled:
		return "wait, or raise the registry's limit with `docker login " + domain + "`"
	case Denied, Unauthorized:
		return "check the image's name, and run `docker login " + domain + "` as the user who runs PitCrew"
	case NotFound:
		return "check the image's name and tag, or build it on this engine"
	case DiskFull:
		return "free some space on the engine's disk, for example with `docker image prune`"
	default:
		return "check that the Docker engine can reach " + domain
	}
}
