package docker

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
)

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func shortDigest(text string) string { return digest(text)[:16] }

// shortCode is a digest in five letters and digits.
func shortCode(parts ...string) string {
	sum := sha256.Sum256([]byte(digest(parts...)))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:5])
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }
