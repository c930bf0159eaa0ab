package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/text/redact"
)

// fetchTimeout is how long a start or a reload waits for its feeds.
const fetchTimeout = 30 * time.Second

// A draft is a local config on its way to being joined with its feeds.
type draft struct {
	local *config.Document
	keys  keyring
	feeds []feed
	// base lends its scopes and backends to what is assembled.
	base *connections
}

// newDraft reads a document's credentials, and reports every fault that it has by itself.
func newDraft(p Process, local *config.Document, base *connections) (draft, error) {
	if local == nil {
		return draft{}, errNoConfig
	}
	d := draft{local: local, keys: newKeyring(p), base: base}
	d.feeds = assembler{keyring: d.keys, doc: local.Clone()}.feeds()
	alone, err := d.assemble(nil)
	if err == nil {
		d.keys = alone.keys
		alone.conns.closeExcept(base)
	}
	return d, err
}

func (d draft) assemble(fetched copies) (setup, error) {
	conns := d.base.successor()
	s, err := assembler{keyring: d.keys, doc: d.local, conns: conns}.assemble(fetched)
	conns.inherited = connectionSet{}
	if err != nil {
		conns.closeExcept(d.base)
	}
	return s, err
}

// A setback is why a feed's latest text is not in force. The zero value is none.
type setback struct {
	// unread is why it cannot be fetched, and refused is the faults of the text that last was.
	unread, refused error
}

// refresh fetches every feed, and assembles each new text that is sound in
// place of its last good copy. It returns what held the others back, by id.
func (d draft) refresh(ctx context.Context, good copies) (setup, map[string]setback, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	readings := make([]reading, len(d.feeds))
	var fetches sync.WaitGroup
	for i, f := range d.feeds {
		fetches.Go(func() { readings[i] = f.read(ctx) })
	}
	fetches.Wait()

	setbacks := map[string]setback{}
	for _, r := range readings {
		if r.err != nil {
			setbacks[r.id] = setback{unread: r.err}
		} else if s, err := d.assemble(good.with(r)); err != nil {
			setbacks[r.id] = setback{refused: err}
		} else {
			s.conns.closeExcept(d.base)
			good = s.copies
		}
	}
	s, err := d.assemble(good)
	return s, setbacks, err
}

// lacking returns why the feeds that have no copy have none, or nil.
func lacking(feeds []feed, good copies, setbacks map[string]setback) error {
	var errs []error
	for _, f := range slices.DeleteFunc(slices.Clone(feeds), good.has) {
		if err := setbacks[f.id].unread; err != nil {
			errs = append(errs, fmt.Errorf("%s cannot be fetched: %w", f.name, err))
		}
		errs = append(errs, setbacks[f.id].refused)
	}
	return errors.Join(errs...)
}

// warnings words the setbacks, in the order of the feeds.
func warnings(feeds []feed, good copies, setbacks map[string]setback) (all []string) {
	const maxFaults = 10
	for _, f := range feeds {
		meanwhile := "nothing from it is served"
		if good.has(f) {
			meanwhile = "its last good copy is serving"
		}
		if err := setbacks[f.id].unread; err != nil {
			all = append(all, redact.Secrets(fmt.Sprintf("%s cannot be fetched, so %s: %v", f.name, meanwhile, err)))
		}
		if err := setbacks[f.id].refused; err != nil {
			faults := lines(err)
			if more := len(faults) - maxFaults; more > 0 {
				faults = append(faults[:maxFaults], fmt.Sprintf("and %d more", more))
			}
			all = append(all, fmt.Sprintf("%s is refused, so %s: %s", f.name, meanwhile, strings.Join(faults, "; ")))
		}
	}
	return all
}
