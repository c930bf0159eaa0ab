package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

func (p Process) inActions() bool { return p.Getenv("GITHUB_ACTIONS") == "true" }

// An event is what GitHub tells a job about its repository. A schedule's event may leave it all out.
type event struct {
	Repository struct {
		DefaultBranch string `json:"default_branch"`
		Private       *bool  `json:"private"`
	} `json:"repository"`
}

// event returns what started the job, and the zero value outside Actions.
func (p Process) event() (event, error) {
	var e event
	path := p.Getenv("GITHUB_EVENT_PATH")
	if !p.inActions() || path == "" {
		return e, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return e, fmt.Errorf("read the job's event from GITHUB_EVENT_PATH: %w", err)
	}
	return e, nil
}

// onPullRequest reports whether the job's checkout may hold changes that nobody has approved.
func (p Process) onPullRequest() bool {
	name := p.Getenv("GITHUB_EVENT_NAME")
	return p.inActions() && (strings.HasPrefix(name, "pull_request") || name == "merge_group")
}

// An annotation is a message that GitHub shows beside a line of a file.
type annotation struct {
	level, file    string
	line           int // zero for the whole file
	title, message string
}

// annotate writes a workflow command. Nothing else on a screen can.
func (s screen) annotate(a annotation) {
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	properties := "file=" + property.Replace(inert.Flat(a.file))
	if a.line > 0 {
		properties += fmt.Sprint(",line=", a.line)
	}
	fmt.Fprintf(s.raw, "::%s %s,title=%s::%s\n", a.level, properties, property.Replace(inert.Flat(a.title)), data.Replace(inert.Flat(a.message)))
}
