package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/daemon/assemble"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/internal/lifecycle/jobreport"
	"github.com/pitcrew/pitcrew/internal/text/inert"
	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/lifecycle/history"
)

// A searchReport is the JSON form of pitcrew job.
type searchReport struct {
	jobreport.Report
	// Kept is set if this host's manager runs, and keeps the worker's files.
	Kept *backend.Kept `json:"kept,omitempty"`
	// UnknownHosts could not be searched, and may have more.
	UnknownHosts []peers.Host `json:"unknown_hosts,omitempty"`
}

// findOnAnyHost looks in this host's history, and in that of the config's peers. It warns of each that it could not search.
func (c jobCommand) findOnAnyHost(in *invocation, q history.Query) (searchReport, error) {
	dir, file, err := c.find(in)
	if err != nil {
		return searchReport{}, err
	}
	findHere := func(ctx context.Context, q history.Query) (jobreport.Report, error) {
		reader, err := openHistory(dir)
		if err != nil {
			return jobreport.Report{}, err
		}
		defer reader.Close()
		return jobreport.Find(ctx, reader, q)
	}
	var group peers.Group
	if file != nil {
		group, err = assemble.ReadPeers(in.environment(), file)
		if err != nil {
			writeLines(in.Stderr, "warning: other hosts were not searched: ", redact.Lines(err))
		}
	}
	if len(group.Peers) == 0 {
		report, err := findHere(context.Background(), q)
		if errors.Is(err, history.ErrNotFound) {
			err = notInHistory(q)
		}
		return searchReport{Report: report}, err
	}

	search, err := group.FindJob(context.Background(), c.ID, findHere)
	if err != nil {
		return searchReport{}, err
	}
	for _, host := range search.Unknown {
		fmt.Fprintln(in.Stderr, inert.Flat("warning: "+host.Name+" could not be searched: "+host.Problem))
	}
	if search.Report == nil {
		return searchReport{}, notOnAnyHost(q, search)
	}
	return searchReport{Report: *search.Report, UnknownHosts: search.Unknown}, nil
}

func notOnAnyHost(q history.Query, search peers.Search) error {
	if len(search.Answered) == 0 {
		return errors.New("no host could be searched")
	}
	var names []string
	for _, host := range search.Answered {
		names = append(names, inert.Flat(host.Name))
	}
	advice := "it may have run on other runners, or have expired"
	if len(search.Unknown) > 0 {
		advice = "it may be on a host that could not be searched"
	}
	return fmt.Errorf("%.200s is not in the history of %s: %s", textOrUnknown(q.String()), strings.Join(names, ", "), advice)
}

// onHost continues a sentence with the host, if peers were searched.
func onHost(host string) string {
	if host == "" {
		return ""
	}
	return " on " + inert.Flat(host)
}
