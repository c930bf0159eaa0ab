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

	"github.com/pitcrew/pitcrew/profile"
)

// LinkLifetime is how long a link from [Access.Link] can be used.
const LinkLifetime = 10 * time.Minute

const (
	sessionLifetime = 30 * 24 * time.Hour
	// maxLinks is the most unused links that are remembered.
	maxLinks = 64

	signInPath    = "/sign-in"
	sessionPrefix = "/s/"
	cookieName    = "pitcrew"
)

// Access decides who may read the console: a request that carries the token, and a browser that has opened a link.
//
// A browser sends a host's cookies to all of its ports, and any local user can listen on one. So each session's
// pages are under a random path of their own, to which its cookie is limited. Neither is enough without the other.
type Access struct {
	token  profile.Secret
	prompt bool
	links  *lru.Cache[[sha256.Size]byte, invitation]
}

// An invitation is the terms of a link.
type invitation struct {
	expires  time.Time
	reusable bool
}

// NewAccess admits nobody if the token is empty. With prompt, a browser that is not signed in asks its user for the token.
func NewAccess(token profile.Secret, prompt bool) *Access {
	links, _ := lru.New[[sha256.Size]byte, invitation](maxLinks) // fails only for a size below 1
	return &Access{token: token, prompt: prompt, links: links}
}

// Link returns the path and query of an address that signs one browser in, within [LinkLifetime].
func (a *Access) Link() string { return a.invite(invitation{expires: time.Now().Add(LinkLifetime)}) }

// ReusableLink is as Link for any number of browsers, and lasts as long as a session. It is for made-up data.
func (a *Access) ReusableLink() string {
	return a.invite(invitation{expires: time.Now().Add(sessionLifetime), reusable: true})
}

func (a *Access) invite(terms invitation) string {
	code := rand.Text()
	a.links.Add(sha256.Sum256([]byte(code)), terms)
	return signInPath + "?code=" + code
}

// redeem uses up a link's code, and reports whether it was good.
func (a *Access) redeem(code string, now time.Time) bool {
	key := sha256.Sum256([]byte(code))
	terms, known := a.links.Peek(key)
	if !known || !now.Before(terms.expires) {
		return false
	}
	return terms.reusable || a.links.Remove(key)
}

// newSession returns the cookie of a new session, whose Path is the root of its pages.
// The token signs it, so it outlasts the process and ends when the token changes.
func (a *Access) newSession(now time.Time) *http.Cookie {
	root := sessionPrefix + rand.Text()
	return &http.Cookie{
		Name: cookieName, Value: a.sign(root, now.Add(sessionLifetime).Unix()), Path: root + "/",
		MaxAge: int(sessionLifetime.Seconds()), HttpOnly: true,
		// A strict cookie would be held back after a link from a file or another site.
		SameSite: http.SameSiteLaxMode,
	}
}

func (a *Access) sign(root string, expires int64) string {
	mac := hmac.New(sha256.New, []byte(a.token.Reveal()))
	fmt.Fprintf(mac, "console session %q %d", root, expires)
	return fmt.Sprint(expires, ".", hex.EncodeToString(mac.Sum(nil)))
}

// admits reports whether a request may read the pages under a root.
func (a *Access) admits(r *http.Request, root string, now time.Time) bool {
	if a.token.Reveal() == "" {
		return false
	}
	// Any other port of the host can add cookies of the same name.
	return carries(r, a.token) || slices.ContainsFunc(r.CookiesNamed(cookieName), func(c *http.Cookie) bool {
		stamp, _, _ := strings.Cut(c.Value, ".")
		expires, err := strconv.ParseInt(stamp, 10, 64)
		return err == nil && now.Unix() < expires && hmac.Equal([]byte(c.Value), []byte(a.sign(root, expires)))
	})
}
