package schedules

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// A repoName is a repository's name, checked so that both parts are safe in a URL's path.
type repoName struct{ owner, name string }

func (r repoName) String() string { return r.owner + "/" + r.name }

var nameSyntax = regexp.MustCompile(`^[\w.-]{1,100}$`)

func validName(s string) bool { return nameSyntax.MatchString(s) && s != "." && s != ".." }

// parseRepo reads "OWNER/NAME".
func parseRepo(text string) (repoName, error) {
	r, err := parseTarget(text)
	if err != nil || r.name == "" {
		return repoName{}, invalidf("%.120q is not a repository: write it as OWNER/NAME", text)
	}
	return r, nil
}

// parseTarget reads "OWNER/NAME", or "OWNER", for which the name is empty.
func parseTarget(text string) (repoName, error) {
	owner, name, isRepo := strings.Cut(strings.TrimSpace(text), "/")
	name = strings.TrimSuffix(strings.TrimSuffix(name, "/"), ".git")
	if !validName(owner) || (isRepo && !validName(name)) {
		return repoName{}, invalidf("%.120q is not a repository or an account: write OWNER/NAME, or OWNER for all of its repositories", text)
	}
	return repoName{owner, name}, nil
}

// parseWorkflow returns a workflow's name without its folder. It may lack its
// extension, and is not escaped: address a workflow by its id.
func parseWorkflow(text string) (string, error) {
	name := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "./"), workflow.Dir+"/")
	if strings.Trim(name, ".") == "" || len(name) > 255 || strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", invalidf("%.120q is not a workflow: give the name of a file in %s, such as nightly.yml", text, workflow.Dir)
	}
	return name, nil
}
