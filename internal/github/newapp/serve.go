package newapp

import (
	"crypto/subtle"
	"net/http"

	g "maragu.dev/gomponents"
)

// returnPath is where GitHub sends the browser back to.
const returnPath = "/created"

// Link returns the address of the first page, for a browser on this machine.
func (f *Flow) Link() string { return f.origin + "/?state=" + f.state }

func (f *Flow) serve(w http.ResponseWriter, r *http.Request) {
	status, page := f.answer(r)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "origin") // the address holds the state and the code
	w.WriteHeader(status)
	_ = page.Render(w) // an error means that the browser has gone
}

func (f *Flow) answer(r *http.Request) (status int, page g.Node) {
	query := r.URL.Query()
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(f.state)) != 1 {
		return http.StatusForbidden, problemPage("This link is out of date", "Open the link that pitcrew init printed.")
	}
	select {
	case <-f.done:
		return f.outcome()
	default:
	}
	code := query.Get("code")
	if r.URL.Path != returnPath || code == "" {
		return http.StatusOK, f.startPage()
	}

	back := browserReturn{code: code, failed: make(chan error, 1)}
	select {
	case f.returns <- back:
	case <-f.done:
	}
	select {
	case err := <-back.failed:
		return http.StatusBadGateway, problemPage("The App's key has not arrived", err.Error())
	case <-f.done:
		return f.outcome()
	}
}

// outcome returns the page for a flow whose Create has returned.
func (f *Flow) outcome() (status int, page g.Node) {
	if f.err != nil {
		return http.StatusConflict, problemPage("The set-up has stopped", f.err.Error())
	}
	return http.StatusOK, installPage(f.options.Target, f.app)
}
