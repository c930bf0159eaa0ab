// Package actions keeps the archives of public actions, in folders that runners read through
// ACTIONS_RUNNER_ACTION_ARCHIVE_CACHE. An archive is fetched by its commit and with no credential,
// so it never goes stale, and holds nothing that is not public.
package actions

import (
	"path/filepath"
	"regexp"
)

// An Action is one commit of a repository.
type Action struct{ Owner, Repository, Commit string }

var syntax = regexp.MustCompile(`^([A-Za-z0-9][\w-]{0,63})/(\.?[\w-][\w.-]{0,99})@([0-9a-f]{40})$`)

// Parse reads OWNER/REPOSITORY@COMMIT. What it accepts is safe in a path and in a URL.
func Parse(text string) (Action, bool) {
	parts := syntax.FindStringSubmatch(text)
	if parts == nil {
		return Action{}, false
	}
	return Action{Owner: parts[1], Repository: parts[2], Commit: parts[3]}, true
}

func (a Action) String() string { return a.Owner + "/" + a.Repository + "@" + a.Commit }

const archiveSuffix = ".tar.gz"

// file is where a runner looks for the archive.
func (a Action) file() string { return filepath.Join(a.Owner+"_"+a.Repository, a.Commit+archiveSuffix) }
