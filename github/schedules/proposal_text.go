package schedules

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
	"github.com/pitcrew/pitcrew/internal/text/inert"
)

// GitHub refuses a body of more than 65,536 characters.
const (
	maxLiteral = 1000 // characters of a quoted text
	maxListed  = 10   // findings
)

// literal returns text as a Markdown code span, in which GitHub sees no markup,
// mention or reference. Markers are read from the raw body, so a comment's opening is broken too.
func literal(text string) string {
	text = strings.TrimSpace(inert.Line(strings.ToValidUTF8(text, "?")))
	if runes := []rune(text); len(runes) > maxLiteral {
		text = string(runes[:maxLiteral]) + "…"
	}
	text = strings.ReplaceAll(text, "<!--", "<! --")
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if text == "" || fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// slug reduces a file's name to lower-case words, for branches, titles and
// commit messages, where nothing can be quoted.
func slug(file string) string {
	words := strings.FieldsFunc(strings.ToLower(workflowStem(file)), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	if len(words) == 0 {
		return "workflow"
	}
	s := strings.ReplaceAll("-"+strings.Join(words, "-"), "-gh-", "-gh_")[1:] // GitHub reads GH-7 as #7
	s = strings.ReplaceAll(s, "_gh-", "_gh_")
	return strings.TrimRight(s[:min(len(s), 40)], "-_")
}

func workflowStem(file string) string {
	if workflow.IsFileName(file) {
		return file[:strings.LastIndexByte(file, '.')]
	}
	return file
}

// fingerprint tells apart what a slug does not.
func fingerprint(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:5])
}

// title is that of the commit and of the pull request.
func (ch change) title() string { return fmt.Sprintf("%s the schedule %s", ch.verb, slug(ch.file)) }

// body tells a reviewer what merging would do.
func (ch change) body() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s.\n\n", ch.verb, literal(ch.path()))
	if strings.TrimSpace(ch.reason) != "" {
		fmt.Fprintf(&b, "Reason: %s\n\n", literal(ch.reason))
	}
	if f := ch.subject(); f != nil {
		for _, e := range f.Entries {
			fmt.Fprintf(&b, "- runs: %s\n", literal(e.Expr.Words()+", "+e.Zone.String()))
		}
		for _, key := range []string{workflow.KeyOwner, workflow.KeyExpires, workflow.KeyRiskTier, workflow.KeyCostBudget} {
			if text := f.Metadata.Text(key); text != "" {
				fmt.Fprintf(&b, "- %s: %s\n", key, literal(text))
			}
		}
	}
	for i, f := range ch.findings {
		if i == maxListed {
			fmt.Fprintf(&b, "\n%d more findings are left out.\n", len(ch.findings)-i)
			break
		}
		fmt.Fprintf(&b, "\n**Line %d, %s:** %s\n", f.Line, f.Severity, literal(f.Message))
	}
	b.WriteString("\nProposed with pitcrew-schedules. Nothing changes until this is merged.\n")
	return b.String()
}
