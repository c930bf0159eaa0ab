package github

import "github.com/pitcrew/pitcrew/internal/github/access"

// ParseURL returns the canonical address of the repository, organization or
// enterprise that text points at or into. It takes a page's address or a clone
// URL, with or without a scheme. Its errors never quote text, which may hold a secret.
func ParseURL(text string) (canonical string, err error) {
	at, err := access.ParseLocation(text)
	if err != nil {
		return "", err
	}
	return at.String(), nil
}
