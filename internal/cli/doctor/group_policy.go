package doctor

import (
	"cmp"
	"fmt"

	"github.com/pitcrew/pitcrew/internal/github/access"
)

// judgePolicy reports which jobs a runner group rejects. GitHub shows no error for those: they stay queued.
// It also reports a group that gives secrets to every job.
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
		add(Unknown, "is not in GitHub's list, so its policy is unknown", "check it yourself")
		return findings
	}

	// narrow notes a limit of the group's, which is no cause for a warning if the operator is likely to have meant it.
	narrow := func(detail, remedy string) {
		if g.meantToBeNarrow() {
			findings = append(findings, pass(GroupPolicy, "the group %s %s", cmp.Or(g.name, "Default"), detail))
		} else {
			add(Warning, detail, remedy)
		}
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
		add(Fault, "refuses public repositories, but only public ones are selected", "select a private one, or allow public ones")
	default:
		narrow("takes jobs only from "+Brief(selection.Names, selection.Total), "select any other "+members+" whose jobs should run here")
	}
	switch {
	case p.Restricted && len(p.Workflows) == 0:
		add(Fault, "is for selected workflows, and none is selected", "select some, or open it to all")
	case p.Restricted:
		narrow("takes only the jobs of "+Brief(p.Workflows, len(p.Workflows)), "select any other workflows whose jobs should run here")
	}
	if !p.Selective() && !p.Restricted && len(g.secretHolders) > 0 {
		add(Warning, "takes jobs from all "+members+", and "+describeHolders(g.secretHolders)+" may hold secrets",
			"set runner_group to a narrower group, or limit this one to the "+members+" or workflows that need them")
	}
	public := len(selection.Public)
	switch {
	case p.AllowsPublic && !site.AllowPublic:
		add(Warning, "takes the jobs of public repositories, so pull requests from forks can run on this host", "accept that with `allow_public: true`, or refuse them")
	case p.AllowsPublic, public > 0 && public == selection.Total:
	case public > 0:
		add(Warning, fmt.Sprintf("refuses public repositories, but these public ones are selected: %s", Brief(selection.Public, public)), "allow public ones if their jobs should run here")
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

// meantToBeNarrow reports whether a group was chosen by name, or guards secrets. Otherwise it is the default
// group, whose limits an operator may not know of.
func (g groupFacts) meantToBeNarrow() bool { return g.name != "" || len(g.secretHolders) > 0 }

func describeHolders(names []string) string {
	if len(names) == 1 {
		return "the profile " + names[0]
	}
	return "the profiles " + Brief(names, len(names))
}
