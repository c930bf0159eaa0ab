package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// History is written as on, as off, or as its limits.
type History struct {
	Off    bool
	Limits Retention
}

func (h *History) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		d.decodeStruct(key, n, reflect.ValueOf(&h.Limits).Elem())
		return
	}
	on, err := parseBool(strings.TrimSpace(n.Value))
	if err != nil {
		d.Refuse(key, "must be off, or a mapping: its keys are "+strings.Join(keysOf(reflect.TypeFor[Retention]()), ", "))
		return
	}
	h.Off = !on
}

// Age is a [Duration] that may also be written in days.
type Age Duration

func (a *Age) parse(text string, _ Dirs) error {
	length, err := ParseAge(text)
	*a = Age(length)
	return err
}

// ParseAge reads an age. Its error is printed after the key or flag.
func ParseAge(text string) (time.Duration, error) {
	const maxDays = 36500
	lower := strings.ToLower(text)
	count, _, _ := strings.Cut(lower, "d")
	days, err := parseNumber(strings.TrimSpace(count))
	inDays := err == nil && slices.Contains([]string{"d", "day", "days"}, lower[len(count):])
	if inDays && days > 0 && days <= maxDays {
		return time.Duration(days * float64(wholeDay)), nil
	}
	var length Duration
	if length.parse(text, Dirs{}) != nil {
		return 0, fmt.Errorf("is %s, and must be a length of time above zero and within 100 years, such as 30d, 12h or 90m", quote(text))
	}
	return time.Duration(length), nil
}
