package doctor

import (
	"cmp"
	"fmt"

	"github.com/pitcrew/pitcrew/internal/github/access"
)

// judgePolicy reports which jobs a runner group rejects. GitHub shows no error for those: they stay queued.
func judgePolicy(site Site, g groupFacts) (findings []Finding) {
	kind := site.Client.At.Kind
	p := g.policy.value
	selection := g.selection.value
	add := func(verdict Verdict, detail, remedy string) {
		findings = append(findings, Finding{
			Check: GroupPolicy, Verdict: verdict, Detail: "the group " + cmp.Or(g.name, "Default") + " " + detail,
			Remedy: remedy + ", under Settings > Actions > Runner groups",
		})
	}
	err := cmp.Or(g.policy.err, g.selection.err)
	switch {
	case kind == access.Repository:
		return []Finding{pass(GroupPolicy, "a repository's own runners take all of its jobs")}
	case err != nil:
		return []Finding{fromGitHub(GroupPolicy, Unknown, site.Client, err)}
	case p == nil:
		add(Unknown, "is not in GitHub's list, so its policy is unknown", "read it yourself")
		return findings
	}

	members := "repositories"
	if kind == access.Enterprise {
		members = "organizations"
	}
	switch {
	case !p.Selective():
	case selection.Total == 0:
		add(Fault, "is for selected "+members+", and none is selected", "select some, or open it to all")
	case len(selection.Public) == selection.Total && !p.AllowsPublic:
		add(Fault, "refuses public repositories, and has selected no others", "select a private one, or allow public ones")
	default:
		add(Warning, "takes jobs only from "+Brief(selection.Names, selection.Total), "select any other "+members+" whose jobs wait")
	}
	switch {
	case p.Restricted && len(p.Workflows) == 0:
		add(Fault, "is for selected workflows, and none is selected", "select some, or open it to all")
	case p.Restricted:
		add(Warning, "takes only the jobs of "+Brief(p.Workflows, len(p.Workflows)), "select any other workflows whose jobs wait")
	}
	public := len(selection.Public)
	switch {
	case p.AllowsPublic && !site.AllowPublic:
		add(Warning, "takes the jobs of public repositories, so pull requests from forks can run on this host", "accept that with `allow_public: true`, or refuse them")
	case p.AllowsPublic, public > 0 && public == selection.Total:
	case public > 0:
		add(Warning, fmt.Sprintf("refuses public repositories, and has selected %s", Brief(selection.Public, public)), "allow public ones if their jobs should run here")
	case site.AllowPublic:
		add(Warning, "refuses public repositories, though allow_public is set", "allow public ones if their jobs should run here")
	}
	switch {
	case findings != nil:
		return findings
	case p.AllowsPublic:
		return []Finding{pass(GroupPolicy, "the group %s takes jobs from all repositories", cmp.Or(g.name, "Default"))}
	}
	return []Finding{pass(GroupPolicy, "the group %s takes jobs from all repositories except public ones", cmp.Or(g.name, "Default"))}
}
