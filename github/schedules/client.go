package schedules

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/google/go-github/v66/github"
	"golang.org/x/sync/semaphore"

	"github.com/pitcrew/pitcrew/internal/github/hosts"
	"github.com/pitcrew/pitcrew/profile"
)

// Options say which GitHub to use, and as whom.
type Options struct {
	// URL is the server, such as "https://acme.ghe.com" or an Enterprise Server's
	// "https://git.example.com". Empty means github.com. Only loopback may use http.
	URL string
	// Token is required. It is sent to the server's API and nowhere else.
	Token profile.Secret
	// HTTPClient lends its Transport, and its Timeout, which bounds each attempt
	// of a request. Nil or zero means [http.DefaultTransport] and a minute.
	HTTPClient *http.Client
	// Logger is told of waits. Nil means no log.
	Logger *slog.Logger
}

// A Client manages schedules. It is safe for concurrent use. Share one for each
// token, as it keeps count of the rate limits.
type Client struct {
	gh         *github.Client
	graphQLURL string
	log        *slog.Logger
	// Each proposal, and each sweep that applies, must see what the one before it did. Calls that
	// were made together would otherwise all pass a cap, or each open an issue and fire a missed run.
	proposing, sweeping *semaphore.Weighted
}

// New checks the options. It does no I/O.
func New(o Options) (*Client, error) {
	scheme, site, err := parseServer(o.URL)
	if err != nil {
		return nil, err
	}
	token := strings.TrimSpace(o.Token.Reveal())
	if token == "" {
		return nil, invalidf("there is no token: GitHub requires one to read workflow files in bulk")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return nil, invalidf("the token has a space, a line break or a character that no token has: copy it again")
	}
	log := cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	gh := github.NewClient(&http.Client{
		Transport:     newTransport(cmp.Or(o.HTTPClient, &http.Client{}), log),
		CheckRedirect: checkRedirect,
	}).WithAuthToken(token)
	gh.UserAgent = "pitcrew-schedules"
	gh.BaseURL = hosts.REST(scheme, site)
	return &Client{
		gh: gh, graphQLURL: hosts.GraphQL(scheme, site).String(), log: log,
		proposing: semaphore.NewWeighted(1), sweeping: semaphore.NewWeighted(1),
	}, nil
}

// parseServer returns where a server has its pages. It also takes the address of
// the server's REST API. Its errors leave out the text, which may hold a password.
func parseServer(text string) (scheme, site string, err error) {
	text = cmp.Or(strings.TrimSpace(text), hosts.Default)
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || !namesOnlyAServer(u) {
		return "", "", invalidf("the server's URL must be only a scheme and a host, such as https://git.example.com")
	}
	host := strings.ToLower(u.Host)
	switch {
	case u.Scheme == "https":
		host = strings.TrimSuffix(host, ":443")
	case u.Scheme != "http" || !hosts.AllowsHTTP(u.Hostname()):
		return "", "", invalidf("the server's URL must start with https://, or the token would be sent unencrypted")
	}
	return u.Scheme, hosts.Site(host), nil
}

func namesOnlyAServer(u *url.URL) bool {
	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), hosts.EnterpriseAPIPath)
	return u.Hostname() != "" && u.User == nil && path == "" && u.RawQuery == "" && u.Fragment == ""
}
