package policy

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// Checkout is the action that every tier may use to check out the workflow's own commit.
const Checkout = "actions/checkout@v6"

// A need is something in a workflow that only some tiers allow.
type need struct {
	kind kind
	line int
	what string
	// uses is what the list of actions must hold, if anything.
	uses string
}

func (p *Policy) checkSteps(f *workflow.File) (found []Violation) {
	if p.tiers == nil {
		return nil
	}
	needs := loaders(f.Env)
	for _, job := range f.Jobs {
		needs = append(needs, p.jobNeeds(f, job)...)
	}
	tier := cmp.Or(f.Metadata.RiskTier, low)
	for _, n := range needs {
		if !slices.Contains(p.tiers[tier], n.kind) {
			found = append(found, Violation{"policy-step", n.line,
				fmt.Sprintf("risk tier %s allows no %s steps (%s): %s", tier, n.kind, n.what, p.remedy(n.kind))})
		}
		if n.uses != "" && !p.lists(n.uses) {
			found = append(found, Violation{"policy-step", n.line,
				fmt.Sprintf("%q is not a listed action: add it to actions in %s", n.uses, Path)})
		}
	}
	return found
}

func (p *Policy) remedy(k kind) string {
	for _, tier := range []string{low, medium, high} {
		if slices.Contains(p.tiers[tier], k) {
			return "that needs risk tier " + tier
		}
	}
	return "no tier in " + Path + " does"
}

func (p *Policy) jobNeeds(f *workflow.File, job workflow.Job) []need {
	needs := loaders(job.Env)
	if job.Uses.Text != "" {
		needs = append(needs, need{actionKind, job.Uses.Line, "calls " + job.Uses.Text, job.Uses.Text})
	}
	for _, image := range job.Images {
		needs = append(needs, need{kind: shellKind, line: image.Line, what: "a container can run anything"})
	}
	for _, step := range job.Steps {
		if step.Uses.Text != "" {
			needs = append(needs, actionNeeds(step)...)
		}
		if step.Uses.Text == "" || step.Run.Text != "" {
			needs = append(needs, p.scriptNeed(f, job, step))
		}
	}
	return needs
}

func actionNeeds(step workflow.Step) []need {
	needs := loaders(step.Env)
	uses := step.Uses.Text
	if plainCheckout(step) {
		return needs
	}
	if strings.HasPrefix(strings.ToLower(uses), "docker://") && len(step.With) > 0 {
		needs = append(needs, need{kind: shellKind, line: step.Uses.Line, what: "gives a container its command"})
	}
	return append(needs, need{actionKind, step.Uses.Line, "uses " + uses, uses})
}

var checkoutRelease = regexp.MustCompile(`^actions/checkout@v[0-9.]+$`)

// plainCheckout reports whether a step fetches the workflow's own commit, with a release of GitHub's action.
// Any other ref would bring unreviewed code to a playbook.
func plainCheckout(step workflow.Step) bool {
	return checkoutRelease.MatchString(step.Uses.Text) && len(step.Env) == 0 &&
		!slices.ContainsFunc(step.With, func(in workflow.Pair) bool {
			return in.Key != "persist-credentials" && in.Key != "fetch-depth"
		})
}

// scriptNeed knows a playbook by what the step does, never by its name.
func (p *Policy) scriptNeed(f *workflow.File, job workflow.Job, step workflow.Step) need {
	n := need{kind: shellKind, line: cmp.Or(step.Run.Line, step.Line), what: "the script is not a registered playbook"}
	for _, name := range slices.Sorted(maps.Keys(p.playbooks)) {
		book := p.playbooks[name]
		if strings.TrimSpace(step.Run.Text) != strings.TrimSpace(book.Script()) {
			continue
		}
		err := book.checkCall(f, job, step)
		if err == nil {
			return need{kind: playbookKind, line: n.line, what: "runs " + name}
		}
		n.what = err.Error()
	}
	return n
}

var loaderVariable = regexp.MustCompile(`(?i)^(BASH_ENV|BASH_FUNC_.*|SHELLOPTS|NODE_OPTIONS|PATH|LD_.*|DYLD_.*|GIT_CONFIG.*|GIT_SSH.*|GIT_EXEC_PATH|.*\$\{\{.*)$`)

// loaders finds the variables that make a listed action run code of the workflow's choosing.
func loaders(env []workflow.Pair) (needs []need) {
	for _, pair := range env {
		if loaderVariable.MatchString(pair.Key) {
			needs = append(needs, need{kind: shellKind, line: pair.Line, what: "the variable " + pair.Key + " can load any code"})
		}
	}
	return needs
}

// lists reports whether a pattern under actions matches. GitHub ignores case in a repository's name, but not in a ref.
func (p *Policy) lists(uses string) bool {
	name, ref, _ := strings.Cut(uses, "@")
	if strings.Contains(uses, "${{") || strings.Contains(uses, `\`) || slices.Contains(strings.Split(uses, "/"), "..") || strings.HasSuffix(name, "/..") {
		return false
	}
	return slices.ContainsFunc(p.actions, func(pattern string) bool {
		wantName, wantRef, pinned := strings.Cut(pattern, "@")
		if pinned && !glob(wantRef, ref) {
			return false
		}
		if strings.HasPrefix(name, "./") {
			return glob(wantName, name)
		}
		return glob(strings.ToLower(wantName), strings.ToLower(name))
	})
}

// glob matches text against a pattern in which * stands for anything, slashes included.
func glob(pattern, text string) bool {
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", text)
	return matched
}
