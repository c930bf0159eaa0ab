package github

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/github/scaleset"
)

// labelDigest is the same for lists that serve the same jobs.
func labelDigest(labels []string) string {
	folded := make([]string, len(labels))
	for i, label := range labels {
		folded[i] = strings.ToLower(label)
	}
	slices.Sort(folded)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", slices.Compact(folded))))
}

// compareLabels says whether a set must be made anew, or else which labels the
// server dropped. A set that was made for these very labels would come out the
// same again. madeFor is their digest, if known.
func compareLabels(want []string, set scaleset.Set, madeFor string) (replace bool, dropped []string) {
	have := make([]string, len(set.Labels))
	for i, label := range set.Labels {
		have[i] = label.Name
	}
	if digest := labelDigest(want); madeFor != digest {
		return labelDigest(have) != digest, nil
	}
	return false, slices.DeleteFunc(slices.Clone(want), func(label string) bool {
		return slices.ContainsFunc(have, func(kept string) bool { return strings.EqualFold(kept, label) })
	})
}
