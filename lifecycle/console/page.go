package console

import (
	"context"
	"errors"
	"net/http"

	g "maragu.dev/gomponents"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A page is a view, and what the layout around it needs.
type page struct {
	// Section is the entry of the menu that it belongs to.
	Title, Section string
	// Live is the address that the script updates it from. Empty means that it will not change.
	Live string
	// Failed marks a fault that may pass. It does not replace a page that is being updated.
	Failed bool
	// At is where the reader's pages are.
	At location
	// SignedOut means that the reader may read nothing.
	SignedOut bool
	Content   view
}

// A view is what a page shows. Its markup is in the file whose name ends in _html.
type view interface{ html() g.Node }

// A problemError is shown in place of a page.
type problemError struct {
	code          int
	Title, Advice string
}

func (p *problemError) Error() string { return p.Title + ": " + p.Advice }

// serve answers with the page that build returns.
func serve(build func(*http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
		defer cancel()
		p, err := build(r.WithContext(ctx))
		if err != nil {
			fail(w, r, err)
			return
		}
		p.At = locationOf(r)
		render(w, http.StatusOK, p)
	}
}

// fail answers with a problem. Any other error is history's.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	problem, ok := errors.AsType[*problemError](err)
	switch {
	case ok:
	case errors.Is(err, history.ErrNotFound):
		problem = &problemError{http.StatusNotFound, "There is no such job", "No job or worker in history has this id or name. It may be older than history keeps."}
	case errors.Is(err, history.ErrBadPage):
		problem = badAddress("This link to a page of jobs is not valid. Start again from Jobs.")
	default:
		problem = &problemError{http.StatusInternalServerError, "History cannot be read", err.Error() + ". Jobs are not affected. If this continues, read the manager's log."}
	}
	p := page{Title: problem.Title, At: locationOf(r), Content: problem}
	if problem.code >= http.StatusInternalServerError {
		p.Live = r.URL.RequestURI()
		p.Failed = true
	}
	render(w, problem.code, p)
}

func badAddress(advice string) *problemError {
	return &problemError{http.StatusBadRequest, "The address is not valid", advice}
}

func render(w http.ResponseWriter, code int, p page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_ = p.html().Render(rootedWriter{w, p.At.root()}) // it fails only if the reader has gone
}
