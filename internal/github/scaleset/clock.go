package scaleset

import (
	"net/http"
	"time"
)

// A Stamp is an answer's date, which has whole seconds, and this host's times around its call.
type Stamp struct{ Date, Sent, Received time.Time }

// FirstStamp returns that of the first answer with a date, be it a refusal, or nil if there has been none.
func (c *Client) FirstStamp() *Stamp { return c.stamp.Load() }

func (c *Client) noteDate(header http.Header, sent time.Time) {
	if c.stamp.Load() != nil {
		return
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		c.stamp.CompareAndSwap(nil, &Stamp{date, sent, time.Now()})
	}
}
