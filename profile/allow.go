package profile

import (
	"strings"

	"github.com/pitcrew/pitcrew/internal/profile/allow"
)

func (c *checker) allow(entries []string) {
	_, err := allow.Parse(entries)
	if err == nil {
		return
	}
	for problem := range strings.SplitSeq(err.Error(), "\n") {
		c.require(false, "allow", problem)
	}
}
