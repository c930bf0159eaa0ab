package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Name makes a worker's name from its profile and some random text. A runner
// has nothing but its name to show whose it is, and a prefix is easily shared,
// so the name ends in a check that only this owner would write.
func Name(owner, profile, random string) string {
	stem := profile + "-" + strings.ToLower(random)
	return stem + check(owner, stem)
}

// Owns reports whether Name made this name for this owner.
func Owns(owner, name string) bool {
	cut := len(name) - checkLength
	return cut > 0 && name[cut:] == check(owner, name[:cut])
}

// ProfileOf returns the profile in a name that Name made.
func ProfileOf(name string) string { return name[:max(0, strings.LastIndexByte(name, '-'))] }

const checkLength = 8

func check(owner, stem string) string {
	sum := sha256.Sum256([]byte(owner + "\x00" + stem))
	return hex.EncodeToString(sum[:checkLength/2])
}

// ScaleSetName returns the name of a profile's scale set.
func ScaleSetName(profileName, instance string) string {
	if instance == "" {
		return profileName
	}
	return profileName + "-" + instance
}
