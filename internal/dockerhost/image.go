package dockerhost

import (
	"fmt"

	"github.com/distribution/reference"
)

// ParseImage reads an image's name or id. Its error suggests an example instead.
func ParseImage(name, example string) (reference.Reference, error) {
	ref, err := reference.ParseAnyReference(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not an image's name (%w): write one such as %s", name, err, example)
	}
	return ref, nil
}
