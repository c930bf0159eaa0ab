package console

import (
	"bytes"
	"context"
	"errors"
	"html/template"
	"net/http"
	"sync"

	"github.com/pitcrew/pitcrew/internal/inert"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A page is what the layout is given.
type page struct {
	// Section is the entry of the menu that it belongs to.
	Title, Section string
	// Live is the address that the script updates it from. Empty means that it will not change.
	Live string
	// Failed marks a fault that may pass. It does not replace a page that is being updated.
	Failed bool
	// Content is for the page's own template.
	Content any
}

// A problemError is shown in place of a page.
type problemError struct {
	code          int
	Title, Advice string
}

func (p *problemError) Error() string { return p.Title + ": " + p.Advice }

// lazyTemplates parses each page on its first use, so that a console that nobody opens costs nothing.
func lazyTemplates(names ...string) map[string]func() *template.Template {
	templates := map[string]func() *template.Template{}
	for _, name := range names {
		templates[name] = sync.OnceValue(func() *template.Template {
			return template.Must(template.New("layout.html").Funcs(wording()).ParseFS(files, "templates/layout.html", "templates/"+name+".html"))
		})
	}
	return templates
}

// serve answers with the page that build returns, in the template of that name.
func (c *console) serve(name string, build func(*http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		p, err := build(r.WithContext(ctx))
		if err != nil {
			c.fail(w, r, err)
			return
		}
		c.render(w, http.StatusOK, name, p)
	}
}

// fail answers with a problem. Any other error is history's.
func (c *console) fail(w http.ResponseWriter, r *http.Request, err error) {
	problem, ok := errors.AsType[*problemError](err)
	switch {
	case ok:
	case errors.Is(err, history.ErrNotFound):
		problem = &problemError{http.StatusNotFound, "There is no such job", "No job in history has this id, and no worker this name. It may be older than history keeps."}
	case errors.Is(err, history.ErrBadPage):
		problem = badAddress("This is not a page of jobs. Start again from Jobs.")
	default:
		problem = &problemError{http.StatusInternalServerError, "History cannot be read", err.Error() + ". Jobs go on. If this lasts, read the manager's log."}
	}
	p := page{Title: problem.Title, Content: problem}
	if problem.code >= http.StatusInternalServerError {
		p.Live, p.Failed = r.URL.RequestURI(), true
	}
	c.render(w, problem.code, "problem", p)
}

func badAddress(advice string) *problemError {
	return &problemError{http.StatusBadRequest, "The address is not understood", advice}
}

func (c *console) render(w http.ResponseWriter, code int, name string, p page) {
	var body bytes.Buffer
	if err := c.templates[name]().Execute(&body, p); err != nil {
		http.Error(w, inert.Line(err.Error()), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = body.WriteTo(w) // it fails only if the reader has gone
}
