package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/daemon/alert"
)

// AlertFormat is the form of a webhook's requests.
type AlertFormat alert.Format

func (f *AlertFormat) parse(text string, _ Dirs) error {
	format := alert.Format(strings.ToLower(text))
	if format != alert.JSON && format != alert.Slack {
		return fmt.Errorf("is not a format: use %s or %s", alert.JSON, alert.Slack)
	}
	*f = AlertFormat(format)
	return nil
}

// AlertKinds are some kinds of alert.
type AlertKinds []alert.Kind

func (k *AlertKinds) read(d *decoder, key string, n *yaml.Node) {
	var words Words
	words.read(d, key, n)
	if len(words) == 0 {
		d.refuseMissing(key, "is empty: leave it out for every alert, or remove alerts for none")
	}
	for _, word := range words {
		if kind := alert.Kind(strings.ToLower(word)); slices.Contains(alert.Kinds(), kind) {
			*k = append(*k, kind)
		} else {
			d.Refuse(key, fmt.Sprintf("has %s, which is not an alert: choose from %v", quote(word), alert.Kinds()))
		}
	}
	slices.Sort(*k)
}

// SecretPath is the [Path] of a file that holds a URL.
type SecretPath Path

func (p *SecretPath) parse(text string, dirs Dirs) error {
	if strings.Contains(text, "://") {
		return errors.New("holds a URL, which is a secret and is not shown: put it in a file, and give that file's path")
	}
	return (*Path)(p).parse(text, dirs)
}
