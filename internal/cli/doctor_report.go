package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/cli/doctor"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/plural"
)

var verdictColours = map[doctor.Verdict]string{
	doctor.OK:      "\x1b[32m", // green
	doctor.Warning: "\x1b[33m", // yellow
	doctor.Fault:   "\x1b[31m", // red
}

// doctorReport formats findings for a terminal: a line for each with its remedy
// beneath, and one for all that were skipped.
func doctorReport(findings []doctor.Finding, withSummary, colour bool) string {
	var out strings.Builder
	var skipped []string
	counts := map[doctor.Verdict]int{}
	for _, f := range findings {
		counts[f.Verdict]++
		if f.Verdict == doctor.Skipped {
			skipped = append(skipped, string(f.Check))
			continue
		}
		verdict := fmt.Sprintf("%-7s", f.Verdict)
		detail := f.Detail
		if code := verdictColours[f.Verdict]; colour && code != "" {
			verdict = code + verdict + "\x1b[0m"
		}
		if len(f.Subjects) > 0 {
			detail = doctor.Brief(f.Subjects, len(f.Subjects)) + ": " + detail
		}
		detailLines := strings.Split(detail, "\n")
		fmt.Fprintf(&out, "%s  %-12s  %s\n", verdict, f.Check, inert.Flat(detailLines[0]))
		writeLines(&out, fmt.Sprintf("%23s| ", ""), detailLines[1:]) // such as a build's output
		if f.Remedy != "" {
			fmt.Fprintf(&out, "%23s-> %s\n", "", inert.Flat(f.Remedy))
		}
	}
	if skipped != nil {
		fmt.Fprintf(&out, "%s  %s (fix the problems above first)\n", doctor.Skipped, strings.Join(slices.Compact(skipped), ", "))
	}
	if withSummary {
		fmt.Fprintf(&out, "\n%s, %s", plural.Of(counts[doctor.Fault], "fault"), plural.Of(counts[doctor.Warning], "warning"))
		if unchecked := counts[doctor.Unknown] + counts[doctor.Skipped]; unchecked > 0 {
			fmt.Fprintf(&out, ", %d not checked", unchecked)
		}
		out.WriteString(".\n")
	}
	return out.String()
}
