package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pitcrew/pitcrew/internal/daemon/guard"
	"github.com/pitcrew/pitcrew/profile"
)

// LinkLifetime is how long a link from [Handler.Link] can be used.
const LinkLifetime = 10 * time.Minute

const (
	sessionLifetime = 30 * 24 * time.Hour
	// maxLinks is the most unused links that are remembered.
	maxLinks = 64

	signInPath    = "/sign-in"
	sessionPrefix = "/s/"
	cookieName    = "pitcrew"
)

// access decides who may read the console: a request that carries the token, and a browser that has opened a link.
//
// A browser sends a host's cookies to all of its ports, and any local user can listen on one. So each session's
// pages are under a random path of their own, to which its cookie is limited. Neither is enough without the other.
type access struct {
	token profile.Secret
	links *lru.Cache[[sha256.Size]byte, invitation]
}

// An invitation is the terms of a link.
type invitation struct {
	expires  time.Time
	reusable bool
}

// newAccess makes up a token if it is given none.
func newAccess(token profile.Secret) *access {
	if token.Reveal() == "" {
		token = profile.NewSecret(rand.Text())
	}
	links, _ := lru.New[[sha256.Size]byte, invitation](maxLinks) // fails only for a size below 1
	return &access{token: token, links: links}
}

// invite returns the code of a new link.
func (a *access) invite(terms invitation) string {
	code := rand.Text()
	a.links.Add(sha256.Sum256([]byte(code)), terms)
	return code
}

// redeem uses up a link's code, and reports whether it was good.
func (a *access) redeem(code string, now time.Time) bool {
	key := sha256.Sum256([]byte(code))
	terms, known := a.links.Peek(key)
	if !known || !now.Before(terms.expires) {
		return false
	}
	return terms.reusable || a.links.Remove(key)
}

// newSession returns the cookie of a new session, whose Path is the root of its pages.
// The token signs it, so it outlasts the process and ends when the token changes.
func (a *access) newSession(prefix string, now time.Time) *http.Cookie {
	root := prefix + sessionPrefix + rand.Text()
	return &http.Cookie{
		Name: cookieName, Value: a.sign(root, now.Add(sessionLifetime).Unix()), Path: root + "/",
		MaxAge: int(sessionLifetime.Seconds()), HttpOnly: true,
		// A strict cookie would be held back after a link from a file or another site.
		SameSite: http.SameSiteLaxMode,
	}
}

func (a *access) sign(root string, expires int64) string {
	mac := hmac.New(sha256.New, []byte(a.token.Reveal()))
	fmt.Fprintf(mac, "console session %q %d", root, expires)
	return fmt.Sprint(expires, ".", hex.EncodeToString(mac.Sum(nil)))
}

// admits reports whether a request may read the pages under a root.
func (a *access) admits(r *http.Request, root string, now time.Time) bool {
	// Any other port of the host can add cookies of the same name.
	return guard.HasToken(r, a.token) || slices.ContainsFunc(r.CookiesNamed(cookieName), func(c *http.Cookie) bool {
		stamp, _, _ := strings.Cut(c.Value, ".")
		expires, err := strconv.ParseInt(stamp, 10, 64)
		return err == nil && now.Unix() < expires && hmac.Equal([]byte(c.Value), []byte(a.sign(root, expires)))
	})
}
