package console

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// Found is what several hosts have for an id or a link.
type Found struct {
	Jobs []HostJob
	// Unknown are the hosts that could not be searched, each with its Problem.
	Unknown []Host
}

// A HostJob is a job, and the host that has it.
type HostJob struct {
	Job  history.Job
	Host Host
}

type foundView struct {
	// Sought is the id or link, as it was given.
	Sought  string
	Rows    []foundRow
	Unknown []Host
}

type foundRow struct {
	jobRow
	Host Host
}

func (c *Handler) searchHosts(r *http.Request) (page, error) {
	if c.Search == nil {
		return page{}, &problemError{http.StatusNotFound, "There are no other hosts", "Set Search in the program's console.Handler."}
	}
	sought := strings.TrimSpace(r.FormValue("id"))
	found, err := c.Search(r.Context(), sought)
	if err != nil {
		return page{}, badAddress(sentence(err.Error()) + ".")
	}
	return foundPage(sought, found), nil
}

// jobOnAnyHost is the page of a job. For one that this host lacks, it says which peer has it, or may have it.
func (c *Handler) jobOnAnyHost(r *http.Request) (page, error) {
	p, err := c.job(r)
	if c.Search == nil || !errors.Is(err, history.ErrNotFound) {
		return p, err
	}
	found, searchErr := c.Search(r.Context(), r.PathValue("ref"))
	if searchErr != nil || len(found.Jobs)+len(found.Unknown) == 0 {
		return p, err
	}
	return foundPage(r.PathValue("ref"), found), nil
}

func foundPage(sought string, found Found) page {
	v := foundView{Sought: sought, Unknown: found.Unknown}
	for _, each := range found.Jobs {
		v.Rows = append(v.Rows, foundRow{newJobRow(each.Job, time.Now()), each.Host})
	}
	return page{Title: "Jobs on all hosts", Section: "hosts", Content: v}
}
