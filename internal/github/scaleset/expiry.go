package scaleset

import (
	"net/http"
	"time"
)

// TokenExpires returns when the personal access token ends. It is zero until
// GitHub has said, which it does only for a token that has an end.
func (c *Client) TokenExpires() time.Time {
	if seconds := c.tokenExpires.Load(); seconds != 0 {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Time{}
}

func (c *Client) noteExpiry(header http.Header) {
	if c.config.App != nil {
		return // its installation tokens are renewed every hour
	}
	var expires int64 // a token that has no end may have replaced one that had
	// GitHub writes the zone in either form.
	for _, layout := range []string{time.DateTime + " UTC", time.DateTime + " -0700"} {
		if at, err := time.Parse(layout, header.Get("GitHub-Authentication-Token-Expiration")); err == nil {
			expires = at.Unix()
		}
	}
	c.tokenExpires.Store(expires)
}
