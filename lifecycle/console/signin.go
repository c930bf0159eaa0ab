package console

import (
	"context"
	"net/http"
	"time"
)

// A signInView is shown in place of a page to a browser that is not signed in.
type signInView struct {
	// Wanted is the address that was asked for, less any session's root.
	Wanted string
	// Spent reports that a link was opened, and was no good.
	Spent bool
}

type rootKey struct{}

// rootOf returns the path under which a request's session has its pages. It is empty if there is no session.
func rootOf(r *http.Request) string {
	root, _ := r.Context().Value(rootKey{}).(string)
	return root
}

// signIn exchanges a link for a session.
func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	// A browser may fetch an address while it is being typed, and throw the answer away.
	opened := r.Method == http.MethodGet && r.Header.Get("Sec-Purpose") == ""
	if !opened {
		http.Error(w, "Open this link in a browser.", http.StatusBadRequest)
		return
	}
	now := time.Now()
	good := c.Access.redeem(r.URL.Query().Get("code"), now)
	if !good {
		askToSignIn(w, http.StatusForbidden, signInView{Wanted: "/", Spent: true})
		return
	}
	cookie := c.Access.newSession(now)
	http.SetCookie(w, cookie)
	http.Redirect(w, r, cookie.Path, http.StatusSeeOther)
}

// signedIn serves pages, less their session's root, to those who may read them.
func (c *console) signedIn(pages http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var root string
		if session := r.PathValue("session"); session != "" {
			root = sessionPrefix + session
		}
		next := readOnly(pages)
		if !c.Access.admits(r, root, time.Now()) {
			next = c.refuse
		}
		http.StripPrefix(root, next).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), rootKey{}, root)))
	}
}

func (c *console) refuse(w http.ResponseWriter, r *http.Request) {
	challenge := `Bearer realm="PitCrew"`
	if c.Access.prompt {
		challenge = basicChallenge
	}
	w.Header().Set("WWW-Authenticate", challenge)
	askToSignIn(w, http.StatusUnauthorized, signInView{Wanted: r.URL.RequestURI()})
}

func askToSignIn(w http.ResponseWriter, code int, v signInView) {
	render(w, code, page{Title: "Sign in", SignedOut: true, Content: v})
}
