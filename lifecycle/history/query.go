package history

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/pitcrew/pitcrew/internal/github/hosts"
)

// maxQueryBytes is the longest id or link that is read.
const maxQueryBytes = 2048

// A Query says which jobs an id or a link stands for. A field that it does not tell is zero.
type Query struct {
	// Ref is a job's id or a worker's name. It is empty for a link.
	Ref string
	// Host is the host of GitHub's pages, in lower case, and Repository is OWNER/NAME. Both are set for a link.
	Host, Repository string
	RunID            int64
	Attempt          int64
	// CheckRunID is the number in the address of a job's page.
	CheckRunID  int64
	PullRequest int64
}

// linkPath matches the pages and API addresses of a run, a job or a check. Whatever follows them is ignored.
var linkPath = regexp.MustCompile(`(?i)^(?:/api/v3)?(?:/repos)?/(?P<repository>[^/]+/[^/]+)/(?:` +
	`actions/runs/(?P<run>\d+)(?:/attempts/(?P<attempt>\d+))?(?:/jobs?/(?P<check>\d+))?` +
	`|(?:runs|check-runs|actions/jobs)/(?P<check>\d+)` +
	`|pull/(?P<pull>\d+)` +
	`|commit/[0-9a-f]+/checks(?:/(?P<check>\d+))?` +
	`)(?:/|$)`)

// ParseQuery reads a job's id, a worker's name, a run's id, or a link to a run, a job or a pull request's checks.
// A number may be the id of a job, a run or a check run, so it sets all three.
func ParseQuery(text string) (Query, error) {
	if len(text) > maxQueryBytes {
		return Query{}, fmt.Errorf("the id or link is %d bytes long, and the limit is %d", len(text), maxQueryBytes)
	}
	text = unwrap(text)
	if text == "" {
		return Query{}, errors.New("the id or link is empty")
	}
	if strings.Contains(text, "/") {
		return parseLink(text)
	}
	number, err := strconv.ParseUint(strings.TrimPrefix(text, "#"), 10, 63)
	if err != nil {
		number = 0
	}
	return Query{Ref: text, RunID: int64(number), CheckRunID: int64(number)}, nil
}

// unwrap removes what comes along when an id or a link is copied from a chat message or from Markdown.
func unwrap(text string) string {
	if _, target, isMarkdown := strings.Cut(text, "]("); isMarkdown {
		text = target
	}
	text, _, _ = strings.Cut(text, "|") // Slack's <link|label>
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) || strings.ContainsRune("<>()`.,;", r)
	})
}

// parseLink quotes only a link's host and path in its errors, as the rest may hold a token.
func parseLink(text string) (Query, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, _, _ := strings.Cut(text, "#")
	link, err := url.Parse(address)
	if err != nil || link.Host == "" {
		return Query{}, errors.New("the link is not a web address: copy all of it, from https://")
	}
	q := Query{Host: siteOf(link)}
	numbers := map[string]*int64{"run": &q.RunID, "attempt": &q.Attempt, "check": &q.CheckRunID, "pull": &q.PullRequest}
	for name, value := range linkParts(link) {
		if name == "repository" {
			q.Repository = value
			continue
		}
		number, err := strconv.ParseUint(value, 10, 63)
		if err != nil || number == 0 {
			return Query{}, fmt.Errorf("%.30q in the link is not a valid GitHub id: copy the link again", value)
		}
		*numbers[name] = int64(number)
	}
	if q.RunID == 0 && q.CheckRunID == 0 && q.PullRequest == 0 {
		return Query{}, fmt.Errorf("%.200q is not a link to a run, a job or a pull request: a link to a run looks like https://github.com/OWNER/NAME/actions/runs/123",
			link.Host+link.Path)
	}
	return q, nil
}

// linkParts returns what a link has for each of linkPath's groups, by name.
func linkParts(link *url.URL) map[string]string {
	match := linkPath.FindStringSubmatch(link.Path)
	if match == nil {
		return nil
	}
	parts := map[string]string{}
	if id := link.Query().Get("check_run_id"); id != "" {
		parts["check"] = id
	}
	for i, name := range linkPath.SubexpNames() {
		if name != "" && match[i] != "" {
			parts[name] = match[i]
		}
	}
	return parts
}

// siteOf returns the host of the pages of the GitHub that an address belongs to.
func siteOf(address *url.URL) string {
	return hosts.Site(strings.TrimSuffix(strings.ToLower(address.Host), ":443"))
}

// String says what is sought, as in "run 123 of github.com/acme/app". It may hold any text of the id or link.
func (q Query) String() string {
	var sought string
	switch {
	case q.Ref != "":
		return q.Ref
	case q.CheckRunID != 0:
		sought = fmt.Sprint("job ", q.CheckRunID)
	case q.Attempt != 0:
		sought = fmt.Sprintf("attempt %d of run %d", q.Attempt, q.RunID)
	case q.RunID != 0:
		sought = fmt.Sprint("run ", q.RunID)
	default:
		sought = fmt.Sprint("pull request ", q.PullRequest)
	}
	return sought + " of " + q.Host + "/" + q.Repository
}
