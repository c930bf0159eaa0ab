package scaleset

import (
	"context"
	"regexp"
)

var archiveVersion = regexp.MustCompile(`^actions-runner-.*-(\d+\.\d+\.\d+)\.`)

type downloads []struct{ Filename string }

func (d downloads) complete() bool { return len(d) > 0 && archiveVersion.MatchString(d[0].Filename) }

// CurrentRunner returns the version of the runner that the server offers to the scope, such as 2.330.0.
func (c *Client) CurrentRunner(ctx context.Context) (string, error) {
	offered, err := decode[downloads](c.rest(ctx, restCall{op: "list the runner's downloads", path: c.config.Path + "/actions/runners/downloads"}))
	if err != nil {
		return "", err
	}
	return archiveVersion.FindStringSubmatch(offered[0].Filename)[1], nil
}
