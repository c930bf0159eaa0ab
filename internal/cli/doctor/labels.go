package doctor

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pitcrew/pitcrew/profile"
)

// runsOnSyntax matches what a workflow has around its labels: comments, keys, and the dashes of a list.
var runsOnSyntax = regexp.MustCompile(`(?mi)(^|\s)#.*$|(^|\{)\s*(runs-on|labels)\s*:|^\s*-\s`)

// ParseLabels reads a runs-on as people type or paste it: a,b or [a, "b"], with or without its key.
func ParseLabels(text string) (labels []string, err error) {
	if strings.Contains(text, "${{") {
		return nil, errors.New("contains an expression: give the labels that it evaluates to")
	}
	for label := range strings.FieldsFuncSeq(runsOnSyntax.ReplaceAllString(text, ""), func(r rune) bool { return r == ',' || r == '\n' }) {
		label = strings.TrimFunc(label, func(r rune) bool {
			return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune(`[]{}"'“”‘’`+"`", r)
		})
		if strings.HasPrefix(label, "group:") {
			return nil, errors.New("names a group: give only the labels")
		}
		if label != "" && !containsFold(labels, label) {
			labels = append(labels, label)
		}
	}
	if labels == nil {
		return nil, errors.New("names no label: write them as in runs-on, such as self-hosted,linux")
	}
	return labels, nil
}

func containsFold(labels []string, label string) bool {
	return slices.ContainsFunc(labels, func(have string) bool { return strings.EqualFold(have, label) })
}

// MatchLabels says which profiles would take a job with these labels, or else which lack the fewest.
func MatchLabels(labels []string, specs []profile.Spec) (findings []Finding) {
	job := "[" + strings.Join(labels, ", ") + "]"
	fewest := len(labels)
	lacks := make([][]string, len(specs))
	for i, spec := range specs {
		lacks[i] = slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return containsFold(spec.AllLabels(), label) })
		fewest = min(fewest, len(lacks[i]))
	}
	if words := strings.Fields(labels[0]); len(labels) == 1 && len(words) > 1 && fewest > 0 {
		return []Finding{{Check: Labels, Verdict: Fault, Detail: fmt.Sprintf("no profile has %q as a single label", labels[0]),
			Remedy: "put commas between labels, also in the workflow, as in [" + strings.Join(words, ", ") + "]"}}
	}
	if fewest == len(labels) {
		return []Finding{{Check: Labels, Verdict: Fault, Detail: "no profile has any of the labels " + job,
			Remedy: "add them to a profile's labels, or copy a runs-on line from `pitcrew validate`"}}
	}
	for i, spec := range specs {
		switch {
		case len(lacks[i]) > fewest:
		case fewest == 0:
			findings = append(findings, withSubject(spec.Name, pass(Labels, "would take %s", job))...)
		default:
			findings = append(findings, withSubject(spec.Name, Finding{Check: Labels, Verdict: Fault,
				Detail: fmt.Sprintf("lacks %s, and no other profile takes %s", strings.Join(lacks[i], ", "), job),
				Remedy: "add the missing labels to the profile, or remove them from runs-on: a profile has no default labels",
			})...)
		}
	}
	return merge(findings)
}
