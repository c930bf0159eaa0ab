package doctor

import (
	_ "embed"
	"strconv"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/internal/backend/dockerhost"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/profile"
)

//go:embed probe.sh
var probeScript string

// probeTimeout leaves time for a first container in a daemon that has a fraction of a CPU.
const probeTimeout = 2 * time.Minute

// probeHook returns a prerun hook that runs probe.sh. The hook always fails, so
// the worker ends without starting its runner.
func probeHook(mark string, runContainer bool) profile.Hook {
	words := []string{"/bin/sh", "-c", inert.ShellWord(probeScript), "probe", mark, strconv.FormatBool(runContainer)}
	for _, t := range tools {
		words = append(words, t.commands...)
	}
	return profile.Hook{Script: strings.Join(words, " ") + "; exit 1", Timeout: probeTimeout}
}

// A probeReport is what probe.sh has said. The worker's output is untrusted, so
// only containerOutput keeps any of its text, and that is shown in quotes.
type probeReport struct {
	// found holds the commands of tools that are in the PATH.
	found map[string]bool
	// sudoWorks reports that sudo needs no password.
	sudoWorks bool
	// daemonNamed reports that the worker has DOCKER_HOST or the usual socket.
	daemonNamed bool
	// complete reports that the fields above are complete.
	complete bool

	// containerExited is false if no container was tried, or the attempt never ended.
	containerExited bool
	containerPassed bool
	containerOutput dockerhost.OutputTail
}

// add takes the next line of the worker's output.
func (r *probeReport) add(mark, line string) {
	statement, marked := strings.CutPrefix(line, mark+" ")
	if !marked {
		if r.complete {
			r.containerOutput.Add(line)
		}
		return
	}
	word, value, _ := strings.Cut(statement, " ")
	switch word {
	case "found":
		if r.found == nil {
			r.found = map[string]bool{}
		}
		r.found[value] = true
	case "sudo-works":
		r.sudoWorks = true
	case "daemon-named":
		r.daemonNamed = true
	case "looked":
		r.complete = true
	case "container-exited":
		r.containerExited = true
		r.containerPassed = value == "0"
	}
}
