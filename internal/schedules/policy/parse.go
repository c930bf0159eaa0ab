package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/schedules/pasted"
)

const version = "1"

var (
	lifetimeForm = regexp.MustCompile(`(?i)^([1-9][0-9]{0,4}) *(d|days?|w|weeks?)$`)
	reviewerForm = regexp.MustCompile(`^@?[A-Za-z0-9][\w-]*(/[\w.-]+)?$`)
	actionForm   = regexp.MustCompile(`^(\*|[^\s/@]+/[^\s@]+)(@[^\s@]+)?$`)
	nameForm     = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	variableForm = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// Parse reads a policy file. Nil means that there is none, and gives [Default]; an empty file is refused.
// Its error is an [*Error], and then nothing is allowed: callers must not fall back on the default.
func Parse(data []byte) (*Policy, error) {
	p, fault := parse(data)
	if fault == nil {
		return p, nil
	}
	if len(data) > maxSize {
		return nil, fault
	}
	line, r := pasted.Cause(string(data), fault.Line, func(text string) int {
		if _, next := parse([]byte(text)); next != nil {
			return next.Line
		}
		return 0
	})
	if line != 0 {
		return nil, &Error{Line: line, Message: "the line has " + pasted.Describe(r)}
	}
	return nil, fault
}

func parse(data []byte) (*Policy, *Error) {
	p := Default()
	if data == nil {
		return p, nil
	}
	r := &reader{}
	root := r.document(data)
	r.version(root)
	var actions *yaml.Node
	r.fields(root, "the policy", map[string]func(*yaml.Node){
		"version": func(*yaml.Node) {},
		"tiers":   func(n *yaml.Node) { p.tiers = r.tiers(n) },
		"actions": func(n *yaml.Node) {
			actions = n
			p.actions = r.actions(n)
		},
		"playbooks":                  func(n *yaml.Node) { p.playbooks = r.playbooks(n) },
		"high_risk_reviewers":        func(n *yaml.Node) { p.reviewers = r.reviewers(n) },
		"max_lifetime":               func(n *yaml.Node) { p.maxDays = r.days(n) },
		"max_schedules_per_owner":    func(n *yaml.Node) { p.perOwner = r.count(n, "max_schedules_per_owner", 1) },
		"max_pull_requests_per_hour": func(n *yaml.Node) { p.perHour = r.count(n, "max_pull_requests_per_hour", 0) },
	})
	if actions != nil && p.tiers == nil {
		r.refuse(actions, "actions restricts nothing without tiers: add tiers, to say which may use the list")
	}
	if r.err != nil {
		return nil, r.err
	}
	return p, nil
}

// version goes first, so that a newer file is refused as such and not for its new keys.
func (r *reader) version(root *yaml.Node) {
	for _, pair := range r.pairs(root, "the policy") {
		if pair.key.Value == "version" {
			if got := r.text(pair.value, "version"); got != version {
				r.refuse(pair.value, "version is %q, and this pitcrew-schedules reads version %s: upgrade it, or correct the file", got, version)
			}
			return
		}
	}
	r.refuse(root, "the policy has no version: start it with \"version: %s\"", version)
}

func (r *reader) tiers(n *yaml.Node) map[string][]kind {
	order := []string{low, medium, high}
	tiers := map[string][]kind{}
	places := map[string]*yaml.Node{}
	fields := map[string]func(*yaml.Node){}
	for _, tier := range order {
		fields[tier] = func(list *yaml.Node) {
			tiers[tier] = r.kinds(list, "tiers."+tier)
			places[tier] = list
		}
	}
	r.fields(n, "tiers", fields)
	var below []kind
	for _, tier := range order {
		if places[tier] == nil {
			r.refuse(n, "tiers has no %s: list its step kinds, or write [] for none", tier)
			break
		}
		for _, k := range below {
			if !slices.Contains(tiers[tier], k) {
				r.refuse(places[tier], "tiers.%s lacks %s, which a lower tier allows: a schedule could avoid the rule by claiming a lower risk, so add it here or remove it there", tier, k)
			}
		}
		below = tiers[tier]
	}
	return tiers
}

func (r *reader) kinds(n *yaml.Node, what string) (kinds []kind) {
	for _, item := range r.items(n, what) {
		k := kind(r.text(item, what))
		if k != playbookKind && k != actionKind && k != shellKind {
			r.refuse(item, "%s has the step kind %q: use playbook, action or shell", what, k)
		}
		kinds = append(kinds, k)
	}
	return kinds
}

func (r *reader) actions(n *yaml.Node) (patterns []string) {
	for _, item := range r.items(n, "actions") {
		patterns = append(patterns, r.match(item, "an action", actionForm, "OWNER/NAME@REF, OWNER/*, ./PATH or docker://IMAGE"))
	}
	return patterns
}

func (r *reader) reviewers(n *yaml.Node) (reviewers []string) {
	for _, item := range r.items(n, "high_risk_reviewers") {
		reviewers = append(reviewers, strings.TrimPrefix(r.match(item, "a reviewer", reviewerForm, "a login or ORG/TEAM"), "@"))
	}
	return reviewers
}

func (r *reader) days(n *yaml.Node) int {
	parts := lifetimeForm.FindStringSubmatch(r.match(n, "max_lifetime", lifetimeForm, "days or weeks, such as 90d or 12w"))
	if parts == nil {
		return 0
	}
	days, _ := strconv.Atoi(parts[1])
	if strings.EqualFold(parts[2][:1], "w") {
		return 7 * days
	}
	return days
}

func (r *reader) count(n *yaml.Node, what string, least int) int {
	text := r.text(n, what)
	count, err := strconv.Atoi(text)
	if err != nil || count < least {
		r.refuse(n, "%s is %q: write a whole number, %d or more", what, text, least)
	}
	return count
}

func (r *reader) playbooks(n *yaml.Node) map[string]Playbook {
	books := map[string]Playbook{}
	for _, pair := range r.pairs(n, "playbooks") {
		b := Playbook{name: r.match(pair.key, "a playbook's name", nameForm, "letters, digits, - and _")}
		what := "playbooks." + b.name
		r.fields(pair.value, what, map[string]func(*yaml.Node){
			"run":         func(n *yaml.Node) { b.run = r.script(n, what+".run") },
			"inputs":      func(n *yaml.Node) { b.inputs = r.inputs(n, what+".inputs") },
			"env":         func(n *yaml.Node) { b.env = r.env(n, what+".env") },
			"permissions": func(n *yaml.Node) { b.Permissions = r.permissions(n, what+".permissions") },
		})
		if strings.TrimSpace(b.run) == "" {
			r.refuse(pair.key, "%s has no run: give its script", what)
		}
		books[b.name] = b
	}
	return books
}

// script refuses expressions, as ${{ env.INPUT_X }} would paste an input into the script as code.
func (r *reader) script(n *yaml.Node, what string) string {
	script := r.text(n, what)
	if strings.Contains(script, "${{") {
		r.refuse(n, "%s holds ${{, whose value would run as code: read inputs as \"$INPUT_NAME\", and put expressions under env", what)
	}
	return script
}

func (r *reader) env(n *yaml.Node, what string) map[string]string {
	env := map[string]string{}
	for _, pair := range r.pairs(n, what) {
		name := r.match(pair.key, "a variable's name", variableForm, "letters, digits and _")
		if strings.HasPrefix(strings.ToUpper(name), "INPUT_") {
			r.refuse(pair.key, "%s sets %s, but such names are reserved for inputs: rename it", what, name)
		}
		env[name] = r.text(pair.value, what+"."+name)
	}
	return env
}

func (r *reader) permissions(n *yaml.Node, what string) map[string]string {
	permissions := map[string]string{}
	for _, pair := range r.pairs(n, what) {
		scope := pair.key.Value
		level := r.text(pair.value, what)
		if err := CheckPermission(scope, level); err != nil {
			r.refuse(pair.key, "%s: %v", what, err)
		}
		permissions[scope] = level
	}
	return permissions
}

func (r *reader) inputs(n *yaml.Node, what string) map[string]input {
	inputs := map[string]input{}
	variables := map[string]string{}
	for _, pair := range r.pairs(n, what) {
		name := r.match(pair.key, "an input's name", nameForm, "letters, digits, - and _")
		if other, taken := variables[variable(name)]; taken {
			r.refuse(pair.key, "inputs %s and %s would both be %s: rename one", other, name, variable(name))
		}
		inputs[name] = r.input(pair.value, what+"."+name)
		variables[variable(name)] = name
	}
	return inputs
}

func (r *reader) input(n *yaml.Node, what string) (in input) {
	if n.Tag == nullTag {
		return in
	}
	r.fields(n, what, map[string]func(*yaml.Node){
		"default": func(n *yaml.Node) { in.fallback = new(r.text(n, what+".default")) },
		"pattern": func(n *yaml.Node) {
			pattern := r.text(n, what+".pattern")
			_, err := regexp.Compile(pattern) // alone, so that a stray ) cannot undo the anchors
			if err == nil {
				in.pattern, err = regexp.Compile("^(?:" + pattern + ")$")
			}
			if err != nil {
				r.refuse(n, "%s.pattern: %v", what, err)
			}
		},
	})
	if in.fallback != nil && !in.allows(*in.fallback) {
		r.refuse(n, "%s has a default that its pattern refuses: change one of them", what)
	}
	return in
}
