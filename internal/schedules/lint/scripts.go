package lint

import (
	"regexp"

	"github.com/pitcrew/pitcrew/internal/schedules/pasted"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

var (
	// scriptText matches a script's strings, comments and what it echoes, which may hold any character.
	scriptText = regexp.MustCompile(`'[^'\n]*'|"[^"\n]*"|(?m:(?:^|\s)#.*)|\becho [^\n;|&]*`)
	// shellSyntax matches a space before a word, the dash of an option or an opening quote that a shell takes for a letter.
	shellSyntax = regexp.MustCompile(`[^\P{Zs} ][\w-]|[\x{200b}\x{2060}\x{feff}]|\s[^\P{Pd}-][\w-]|[\s=][“‘]`)
)

// pastedInScripts only warns, because a script may mean to print such a character.
func pastedInScripts(f *workflow.File) (found []Finding) {
	for _, job := range f.Jobs {
		for _, step := range job.Steps {
			code := scriptText.ReplaceAllString(step.Run.Text, "''")
			if r, ok := pasted.First(shellSyntax.FindString(code)); ok {
				found = append(found, warn("pasted-character", step.Run.Line, "outside quotes, the script has %s", pasted.Describe(r)))
			}
		}
	}
	return found
}
