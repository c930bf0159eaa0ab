package schedules

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// An issue's first line names its workflow, and a later one may name the last slot that was caught up.
const (
	issueMarker   = "<!-- pitcrew-schedules v1 workflow="
	catchUpMarker = "<!-- pitcrew-schedules v1 caught-up="
	markerEnd     = " -->"
)

// An issue is a sweep's report on one schedule, as GitHub has it.
type issue struct {
	number    int
	url, body string
	open      bool
}

// workflow returns the name of the file that the issue is about, or "".
func (i issue) workflow() string {
	first, _, _ := strings.Cut(i.body, "\n")
	name, _ := url.QueryUnescape(markerValue(first, issueMarker))
	return name
}

func (i issue) caughtUp() time.Time {
	for line := range strings.Lines(i.body) {
		if slot, err := time.Parse(time.RFC3339, markerValue(line, catchUpMarker)); err == nil {
			return slot
		}
	}
	return time.Time{}
}

func markerValue(line, marker string) string {
	rest, starts := strings.CutPrefix(strings.TrimSpace(line), marker)
	value, ends := strings.CutSuffix(rest, markerEnd)
	if !starts || !ends {
		return ""
	}
	return value
}

// lines returns what the issue says of one kind of concern.
func (i issue) lines(kind ConcernKind) []string {
	return slices.DeleteFunc(strings.Split(i.body, "\n"), func(line string) bool { return !strings.HasPrefix(line, bullet(kind)) })
}

func bullet(kind ConcernKind) string { return "- **" + string(kind) + "**: " }

// issueLines lists what is wrong. Of what cannot be told now, the last thing known stands.
// A concern's message holds no text of a user's, so it needs no quoting.
func issueLines(concerns []Concern, old issue) []string {
	var wrong, doubts []string
	for _, c := range concerns {
		if !c.Unknown {
			wrong = append(wrong, bullet(c.Kind)+c.Message)
		} else if old.open {
			wrong = append(wrong, old.lines(c.Kind)...)
			doubts = append(doubts, bullet("unknown")+c.Message)
		}
	}
	if len(wrong) == 0 {
		return doubts
	}
	return wrong
}

// issueText is what an issue says. It holds no time of a sweep, so it changes only with the facts.
type issueText struct {
	file, owner string
	lines       []string
	caughtUp    time.Time
}

func (t issueText) title() string { return "The schedule " + slug(t.file) + " needs attention" }

func (t issueText) body() string {
	var b strings.Builder
	// Two hyphens could end the comment.
	b.WriteString(issueMarker + strings.ReplaceAll(url.QueryEscape(t.file), "--", "%2D%2D") + markerEnd + "\n")
	if !t.caughtUp.IsZero() {
		b.WriteString(catchUpMarker + t.caughtUp.UTC().Format(time.RFC3339) + markerEnd + "\n")
	}
	fmt.Fprintf(&b, "\nWorkflow: %s\n", literal(workflow.Dir+"/"+t.file))
	if t.owner != "" {
		fmt.Fprintf(&b, "Owner: %s\n", literal(t.owner))
	}
	if len(t.lines) == 0 {
		b.WriteString("\nNothing is left to report.\n")
	} else {
		fmt.Fprintf(&b, "\n%s\n", strings.Join(t.lines, "\n"))
	}
	b.WriteString("\n`pitcrew-schedules sweep` rewrites this text, and closes the issue when all is well.")
	return b.String()
}
