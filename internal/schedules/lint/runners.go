package lint

import (
	"regexp"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// GitHub's own labels are the only ones that are known: a PitCrew profile may have any other, without "self-hosted".
var hostedLabel = regexp.MustCompile(`(?i)^(ubuntu|windows|macos)-(latest|slim|[0-9][0-9.]*)(-(arm|arm64|intel|x?large|vs[0-9]+|[0-9]+-?cores?))*$`)

func selfHosted(f *workflow.File) (found []Finding) {
	for _, job := range f.Jobs {
		for _, label := range append([]workflow.Value{job.RunnerGroup}, job.RunsOn...) {
			if label.Text == "" || strings.Contains(label.Text, "${{") || hostedLabel.MatchString(label.Text) {
				continue
			}
			found = append(found, warn("self-hosted-public", label.Line,
				"job %s runs on %q, which is not a standard GitHub runner, and a fork's pull request can reach a public repository's "+
					"self-hosted ones: use GitHub's, or require approval for all outside contributors", job.ID, label.Text))
			break
		}
	}
	return found
}
