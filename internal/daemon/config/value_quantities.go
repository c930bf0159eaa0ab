package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/text/redact"
	"github.com/pitcrew/pitcrew/profile"
)

// Quantities is written as a number of units, or as a mapping of names to amounts.
type Quantities profile.Quantities

// Budget is written as [Quantities], or as auto.
type Budget struct {
	Auto       bool
	Quantities Quantities
}

const quantitiesForms = "a number of units, or a mapping such as {cpus: 4, memory: 8GiB}"

func (b *Budget) read(d *decoder, key string, n *yaml.Node) {
	b.Auto = n.Kind == yaml.ScalarNode && strings.EqualFold(strings.TrimSpace(n.Value), "auto")
	if !b.Auto {
		b.Quantities = d.quantities(key, n, "auto, "+quantitiesForms)
	}
}

func (q *Quantities) read(d *decoder, key string, n *yaml.Node) {
	*q = d.quantities(key, n, quantitiesForms)
}

func (d *decoder) quantities(key string, n *yaml.Node, forms string) Quantities {
	q := Quantities{}
	switch {
	case n.Kind == yaml.MappingNode:
		pairs := d.pairs(key, n)
		if !d.checkLength(key, len(pairs)) {
			break
		}
		for _, p := range pairs {
			if err := q.set(p.name, resolveAlias(p.value)); err != nil {
				d.refuseAt(p.at, joinKey(key, p.name), err.Error())
			}
		}
	case n.Kind != yaml.ScalarNode:
		d.Refuse(key, "is a list, and must be "+forms)
	case redact.HasSecret(n.Value):
		d.Refuse(key, secretProblem)
	case !numberPattern.MatchString(strings.TrimSpace(n.Value)):
		d.Refuse(key, fmt.Sprintf("is %s, and must be %s", quote(n.Value), forms))
	default:
		if err := q.set(profile.Units, n); err != nil {
			d.Refuse(key, err.Error())
		}
	}
	return q
}

// set adds one amount. Its error is printed after the amount's key.
func (q Quantities) set(name string, value *yaml.Node) error {
	if before, _, ok := strings.Cut(name, ":"); ok {
		return errors.New("is not a quantity: put a space after the colon of " + quote(before))
	}
	if meant := knownQuantity(name); meant != "" && meant != name {
		return errors.New("is not a quantity that PitCrew measures: did you mean " + meant + "?")
	}
	if err := (profile.Quantities{name: 0}).Validate(); err != nil {
		return fmt.Errorf("is not usable: %w", err)
	}
	amount, err := parseAmount(name, value)
	if err != nil {
		return err
	}
	if (profile.Quantities{name: amount}).Validate() != nil {
		return fmt.Errorf("is %s, and must be 0 or between 0.001 and 2^50", quote(value.Value))
	}
	q[name] = amount
	return nil
}

func parseAmount(name string, value *yaml.Node) (float64, error) {
	text := strings.TrimSpace(value.Value)
	switch {
	case hasCustomTag(value):
		return 0, errors.New(taggedProblem)
	case isEmpty(value):
		return 0, errors.New("has no amount: give one, or remove the name")
	case value.Kind != yaml.ScalarNode:
		return 0, errors.New(oneValueProblem)
	case redact.HasSecret(text):
		return 0, errors.New(secretProblem)
	case name == profile.Memory:
		var size Size
		err := size.parse(text, Dirs{})
		return float64(size), err
	default:
		return parseNumber(text)
	}
}

// knownQuantity returns the built-in quantity that a name is or nearly is, or "".
// Operators make up names too, so the first letter must agree: gpus is not a typo for cpus.
func knownQuantity(name string) string {
	name = strings.ToLower(fmt.Sprintf("%.40s", name))
	switch name {
	case "core", "cores", "vcpu", "vcpus", "cups":
		return profile.CPUs
	case "mem", "ram":
		return profile.Memory
	}
	for _, known := range []string{profile.CPUs, profile.Memory, profile.Units, profile.MacOSVMs} {
		if strings.HasPrefix(name, known[:1]) && levenshtein.ComputeDistance(name, known) <= len(known)/3 {
			return known
		}
	}
	return ""
}
