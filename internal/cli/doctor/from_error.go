package doctor

import (
	"regexp"
	"strings"
)

// remedyPattern matches the instruction at the end of one of PitCrew's errors.
var remedyPattern = regexp.MustCompile(`: ((?:add|build|check|copy|correct|create|delete|export|free|give|have|install|leave|lower|make|name|push|put|raise|remove|repair|run|see|set|shut|start|stop|switch|upgrade|use|wait|write)[ ,].*)$`)

// FromError returns a finding for each line of an error. A line with no instruction gets the fallback as its remedy.
func FromError(check Check, verdict Verdict, err error, fallback string) []Finding {
	return fromLines(check, verdict, strings.Split(err.Error(), "\n"), fallback)
}

func fromLines(check Check, verdict Verdict, lines []string, fallback string) (all []Finding) {
	for _, line := range lines {
		f := Finding{Check: check, Verdict: verdict, Detail: line, Remedy: fallback}
		if at := remedyPattern.FindStringSubmatchIndex(line); at != nil {
			f.Detail = line[:at[0]]
			f.Remedy = line[at[2]:]
		}
		all = append(all, f)
	}
	return all
}

// outputStart matches where one of PitCrew's errors starts to quote a build or a worker.
var outputStart = regexp.MustCompile(`[;.] (its last output|Last lines of output)`)

// splitOutput separates an error's own message from any output that it quotes.
func splitOutput(err error) (message, output string) {
	text := err.Error()
	at := outputStart.FindStringIndex(text)
	if at == nil {
		return text, ""
	}
	return text[:at[0]], text[at[0]:]
}

// fromFailure returns one fault for an error that may end in the output of a
// build or a worker. That output is untrusted, so no remedy is taken from it.
func fromFailure(check Check, err error, fallback string) Finding {
	message, output := splitOutput(err)
	f := fromLines(check, Fault, []string{strings.ReplaceAll(message, "\n", "; ")}, fallback)[0]
	f.Detail += output
	return f
}
