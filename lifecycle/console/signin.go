package console

import (
	"net/http"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/guard"
)

// A signInView is shown in place of a page to a browser that is not signed in.
type signInView struct {
	// Wanted is the address that was asked for, without the prefix or a session's path.
	Wanted string
	// Spent reports that a link was opened, and was no good.
	Spent bool
}

// signIn exchanges a link for a session.
func (c *Handler) signIn(w http.ResponseWriter, r *http.Request) {
	// A browser may fetch an address while it is being typed, and throw the answer away.
	opened := r.Method == http.MethodGet && r.Header.Get("Sec-Purpose") == ""
	if !opened {
		http.Error(w, "Open this link in a browser.", http.StatusBadRequest)
		return
	}
	now := time.Now()
	good := c.access.redeem(r.URL.Query().Get("code"), now)
	if !good {
		askToSignIn(w, r, http.StatusForbidden, signInView{Wanted: "/", Spent: true})
		return
	}
	cookie := c.access.newSession(locationOf(r).prefix, now)
	http.SetCookie(w, cookie)
	http.Redirect(w, r, cookie.Path, http.StatusSeeOther)
}

// signedIn serves pages, less their session's root, to those who may read them.
func (c *Handler) signedIn(pages http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		at := locationOf(r)
		var session string
		if id := r.PathValue("session"); id != "" {
			session = sessionPrefix + id
		}
		at.session = escapePath(session)
		at.instance = c.name()
		at.hasHosts = c.Hosts != nil
		next := guard.ReadOnly(pages)
		if !c.access.admits(r, at.root(), time.Now()) {
			next = c.refuse
		}
		http.StripPrefix(session, next).ServeHTTP(w, withLocation(r, at))
	}
}

func (c *Handler) refuse(w http.ResponseWriter, r *http.Request) {
	challenge := `Bearer realm="PitCrew"`
	if c.AskForToken {
		challenge = guard.BasicChallenge
	}
	w.Header().Set("WWW-Authenticate", challenge)
	askToSignIn(w, r, http.StatusUnauthorized, signInView{Wanted: r.URL.RequestURI()})
}

func askToSignIn(w http.ResponseWriter, r *http.Request, code int, v signInView) {
	render(w, code, page{Title: "Sign in", At: location{prefix: locationOf(r).prefix}, SignedOut: true, Content: v})
}
