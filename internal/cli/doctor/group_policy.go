package doctor

import (
	"cmp"
	"fmt"

	"github.com/pitcrew/pitcrew/internal/github/access"
)

// judgePolicy says whose jobs a runner group turns away. GitHub tells nobody of those: they stay queued.
func judgePolicy(site Site, g groupFacts) (findings []Finding) {
	kind, p, selection := site.Client.At.Kind, g.policy.value, g.selection.value
	say := func(verdict Verdict, detail, remedy string) {
		findings = append(findings, Finding{
			Check: GroupPolicy, Verdict: verdict, Detail: "the group " + cmp.Or(g.name, "Default") + " " + detail,
			Remedy: remedy + ", under Settings > Actions > Runner groups",
		})
	}
	switch err := cmp.Or(g.policy.err, g.selection.err); {
	case kind == access.Repository:
		return []Finding{pass(GroupPolicy, "a repository's own runners take all of its jobs")}
	case err != nil:
		return []Finding{fromGitHub(GroupPolicy, Unknown, site.Client, err)}
	case p == nil:
		say(Unknown, "is not in GitHub's list, so its policy is unknown", "read it yourself")
		return findings
	}

	members := "repositories"
	if kind == access.Enterprise {
		members = "organizations"
	}
	switch {
	case !p.Selective():
	case selection.Total == 0:
		say(Fault, "is for selected "+members+", and none is selected", "select some, or open it to all")
	case len(selection.Public) == selection.Total && !p.AllowsPublic:
		say(Fault, "refuses public repositories, and has selected no others", "select a private one, or allow public ones")
	default:
		say(Warning, "takes jobs only from "+Brief(selection.Names, selection.Total), "select any other "+members+" whose jobs wait")
	}
	switch {
	case p.Restricted && len(p.Workflows) == 0:
		say(Fault, "is for selected workflows, and none is selected", "select some, or open it to all")
	case p.Restricted:
		say(Warning, "takes only the jobs of "+Brief(p.Workflows, len(p.Workflows)), "select any other workflows whose jobs wait")
	}
	switch public := len(selection.Public); {
	case p.AllowsPublic && !site.AllowPublic:
		say(Warning, "takes the jobs of public repositories, so pull requests from forks can run on this host", "accept that with `allow_public: true`, or refuse them")
	case p.AllowsPublic, public > 0 && public == selection.Total:
	case public > 0:
		say(Warning, fmt.Sprintf("refuses public repositories, and has selected %s", Brief(selection.Public, public)), "allow public ones if their jobs should run here")
	case site.AllowPublic:
		say(Warning, "refuses public repositories, though allow_public is set", "allow public ones if their jobs should run here")
	}
	switch {
	case findings != nil:
		return findings
	case p.AllowsPublic:
		return []Finding{pass(GroupPolicy, "the group %s takes every repository's jobs", cmp.Or(g.name, "Default"))}
	}
	return []Finding{pass(GroupPolicy, "the group %s takes every repository's jobs, but for public ones", cmp.Or(g.name, "Default"))}
}
