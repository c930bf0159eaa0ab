package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pitcrew/pitcrew/github"
)

// URL is a scope's address in its canonical form, or an owner's with /* after it.
type URL string

func (u *URL) parse(text string, _ Dirs) error {
	text, all := strings.CutSuffix(strings.TrimRight(text, "/"), wildcard)
	canonical, err := github.ParseURL(text)
	strayStar := err != nil && strings.Contains(text, "*")
	starBelowOwner := err == nil && all && URL(canonical).prefix(1) != canonical
	switch {
	case strayStar, starBelowOwner:
		return errors.New("has a * that does not stand for all of one owner's repositories: write https://github.com/OWNER/*")
	case err != nil && all:
		return fmt.Errorf("is not usable: write https://github.com/OWNER/*; before the *, %w", err)
	case err != nil:
		return fmt.Errorf("is not usable: %w", err)
	case all:
		canonical += wildcard
	}
	*u = URL(canonical)
	return nil
}

// prefix returns the URL's scheme and host, with the first n names of its path.
func (u URL) prefix(n int) string {
	parts := strings.Split(string(u), "/")
	return strings.Join(parts[:min(3+n, len(parts))], "/")
}

// Host returns the host, with its port if it has one.
func (u URL) Host() string {
	_, host, _ := strings.Cut(u.prefix(0), "://")
	return host
}
