// Package target reads repositories, accounts, workflows and runs as people and
// agents paste them. Its errors never quote the text, which may hold a secret.
package target

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/internal/github/hosts"
)

// DefaultServer is the server where none is named.
const DefaultServer = "https://" + hosts.Default

// A Target is an account or one of its repositories, in lower case.
type Target struct {
	// Server is a scheme and a host. It is empty if the text was no URL.
	Server string
	Owner  string
	// Name is empty for the whole account.
	Name string
	// Workflow and Run are set if the URL was that of their page.
	Workflow string
	Run      int64
}

// String returns "OWNER/NAME", or "OWNER".
func (t Target) String() string { return strings.TrimSuffix(t.Owner+"/"+t.Name, "/") }

// Narrow reports whether t is less than its repository: one workflow, or one run.
func (t Target) Narrow() bool { return t.Workflow != "" || t.Run != 0 }

// Covers reports whether other is t, or one of its repositories.
func (t Target) Covers(other Target) bool {
	return t.Owner == other.Owner && (t.Name == "" || t.Name == other.Name)
}

var (
	// shortForm is OWNER or OWNER/NAME. No account has a dot in its name, so a host is never taken for one.
	shortForm = regexp.MustCompile(`^([\w-]+)(?:/([\w.-]*?)(?:\.git)?/?|/\*)?$`)
	// The pages are matched in the text as it was pasted, since a file's name has a case.
	workflowPage = regexp.MustCompile(`/(?:actions|\.github)/workflows/([^/?#]+)/?(?:[?#].*)?$`)
	runPage      = regexp.MustCompile(`/actions/runs/(\d+)(?:[/?#].*)?$`)

	errForm = errors.New("write OWNER/NAME, OWNER or the URL of either")
)

// Parse reads OWNER, OWNER/*, OWNER/NAME, a clone URL, or the URL of any page of a repository or account.
func Parse(text string) (Target, error) {
	text = trim(text)
	if !IsURL(text) {
		m := shortForm.FindStringSubmatch(strings.ToLower(text))
		if m == nil {
			return Target{}, errForm
		}
		// A name that is lost must not widen a repository to its whole account.
		meansRepository := strings.Contains(text, "/") && !strings.HasSuffix(text, "/*")
		if meansRepository && strings.Trim(m[2], ".") == "" {
			return Target{}, errForm
		}
		return Target{Owner: m[1], Name: m[2]}, nil
	}
	canonical, err := github.ParseURL(text)
	if err != nil {
		// Its way out offers enterprises, which hold no schedules.
		cause, _, _ := strings.Cut(err.Error(), ": write https://github.com/")
		if cause != err.Error() {
			err = fmt.Errorf("%s: %w", cause, errForm)
		}
		return Target{}, err
	}
	scheme, rest, _ := strings.Cut(canonical, "://")
	host, path, _ := strings.Cut(rest, "/")
	t := Target{Server: scheme + "://" + host}
	t.Owner, t.Name, _ = strings.Cut(path, "/")
	if t.Owner == "enterprises" {
		return Target{}, fmt.Errorf("an enterprise has no schedules of its own: %w", errForm)
	}
	if m := workflowPage.FindStringSubmatch(text); m != nil {
		t.Workflow, err = url.PathUnescape(m[1])
		if err != nil {
			t.Workflow = m[1]
		}
	} else if m := runPage.FindStringSubmatch(text); m != nil {
		t.Run, err = strconv.ParseInt(m[1], 10, 64)
		if err != nil {
			return Target{}, errors.New("the URL's run id is too large: copy it again")
		}
	}
	return t, nil
}

// IsURL reports whether text starts with a scheme or a host, unlike a name or a workflow's path.
func IsURL(text string) bool {
	first, _, more := strings.Cut(trim(text), "/")
	return more && !strings.HasPrefix(first, ".") && strings.ContainsAny(first, ".:")
}

// Server reads a server's host, or the URL of any of its pages, and returns it as a [Target] has it.
func Server(text string) (string, error) {
	text = trim(text)
	scheme, rest, found := strings.Cut(text, "://")
	if !found {
		scheme = "https"
		rest = text
	}
	host, _, _ := strings.Cut(strings.ToLower(rest), "/")
	t, err := Parse(scheme + "://" + hosts.Site(host) + "/owner")
	if err != nil || t.String() != "owner" {
		return "", errors.New("write a host such as git.example.com, or its https URL")
	}
	return t.Server, nil
}

// trim removes what shells and chat programs put around a value.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("\"'`<>", r)
	})
}
