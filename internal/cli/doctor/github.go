package doctor

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/github/access"
	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

const tryAgain = "check this host's network and proxy, and GitHub's status page, and run doctor again"

func judgeSite(f siteFacts, now time.Time) []Finding {
	name := scopeSubject(f.URL)
	if f.Client == nil {
		return withSubject(name, skip(Credentials, Connection, Scope, RunnerGroup, GroupPolicy, Clock, Session)...)
	}
	clock := judgeClock(f.stamp, f.Client.IsApp)
	if f.signInErr != nil {
		return withSubject(name, judgeSignInFailure(f.Client, f.signInErr, clock)...)
	}
	findings := withSubject(name, pass(Connection, "GitHub answers"), judgeCredential(f.expires, now), judgeScope(f), clock)
	for _, g := range f.groups {
		findings = append(findings, withSubject(name, judgeGroup(f.Site, g)...)...)
		for _, s := range g.sessions {
			findings = append(findings, withSubject(poolSubject(s.profile, f.URL), judgeSession(f.Client, s))...)
		}
	}
	return findings
}

// judgeSignInFailure attributes a failed sign-in to one check, and skips those that depend on it.
func judgeSignInFailure(client *access.Client, err error, clock Finding) []Finding {
	e, isAPIError := errors.AsType[*scaleset.Error](err)
	reached := pass(Connection, "GitHub answers")
	switch {
	case isAPIError && (e.Throttled || e.Status/100 != 4), errors.Is(err, errTimedOut):
		if clock.Verdict == Unknown {
			clock = skip(Connection, Clock)[0]
		}
		return append(skip(Connection, Credentials, Scope, RunnerGroup, GroupPolicy, Session), clock, fromGitHub(Connection, Fault, client, err))
	case isAPIError && e.Status == http.StatusUnauthorized && client.IsApp && clock.Verdict == Fault:
		return append(skip(Clock, Credentials, Scope, RunnerGroup, GroupPolicy, Session), reached, clock)
	case isAPIError && e.Status == http.StatusNotFound && e.Op == scaleset.OpRegistrationToken:
		return append(skip(Scope, Credentials, RunnerGroup, GroupPolicy, Session), reached, clock, fromGitHub(Scope, Fault, client, err))
	}
	return append(skip(Credentials, Scope, RunnerGroup, GroupPolicy, Session), reached, clock, fromGitHub(Credentials, Fault, client, err))
}

// fromGitHub turns a failed call into a finding.
func fromGitHub(check Check, verdict Verdict, client *access.Client, err error) Finding {
	need := access.ManageRunners(client.At.Kind)
	e, isAPIError := errors.AsType[*scaleset.Error](err)
	switch {
	case isAPIError && e.Throttled:
		return Finding{Check: check, Verdict: verdict, Detail: access.ErrThrottled.Error(),
			Remedy: "wait for the limit to reset; if it recurs, use a credential that nothing else uses"}
	case isAPIError && client.Remedy(e, need) != "":
		return Finding{Check: check, Verdict: verdict, Detail: err.Error(), Remedy: client.Remedy(e, need)}
	}
	return FromError(check, verdict, err, tryAgain)[0]
}

func judgeCredential(expires, now time.Time) Finding {
	switch {
	case expires.IsZero():
		return pass(Credentials, "may manage runners")
	case expires.Sub(now) < access.ExpiryWarning:
		return Finding{Check: Credentials, Verdict: Warning, Detail: "the token expires on " + expires.Format(time.DateOnly),
			Remedy: "put a new token in its place, and reload or restart the manager"}
	}
	return pass(Credentials, "may manage runners, until %s", expires.Format(time.DateOnly))
}

func judgeScope(f siteFacts) Finding {
	at := f.Client.At
	switch {
	case at.Kind != access.Repository:
		return pass(Scope, "the %s exists", at.Kind)
	case f.public.err != nil && f.AllowPublic:
		return fromGitHub(Scope, Unknown, f.Client, f.public.err)
	case f.public.err != nil: // a manager serves no repository that it cannot tell from a public one
		return fromGitHub(Scope, Fault, f.Client, f.public.err)
	case f.public.value && f.AllowPublic:
		return pass(Scope, "the repository is public, which allow_public accepts")
	case f.public.value:
		return FromError(Scope, Fault, at.RefusePublic(""), "")[0]
	}
	return pass(Scope, "the repository exists, and is not public")
}

func judgeGroup(site Site, g groupFacts) []Finding {
	switch {
	case g.id.err != nil:
		return append(skip(RunnerGroup, GroupPolicy), fromGitHub(RunnerGroup, Unknown, site.Client, g.id.err))
	case g.id.value == 0:
		return append(skip(RunnerGroup, GroupPolicy), FromError(RunnerGroup, Fault, site.Client.At.RefuseGroup(g.name), "")...)
	}
	return append(judgePolicy(site, g), pass(RunnerGroup, "the group %s exists", cmp.Or(g.name, "Default")))
}
