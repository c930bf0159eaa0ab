package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/pitcrew/pitcrew/internal/daemon/alert"
)

// History is written as on, as off, or as its limits.
type History struct {
	Off    bool
	Limits Retention
}

func (h *History) read(d *decoder, key string, n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		d.fields(key, n, reflect.ValueOf(&h.Limits).Elem())
	} else if on, err := parseBool(strings.TrimSpace(n.Value)); err != nil {
		d.Refuse(key, "must be off, or a mapping: its keys are "+strings.Join(keysOf(reflect.TypeFor[Retention]()), ", "))
	} else {
		h.Off = !on
	}
}

// Age is a [Duration] that may also be written in days.
type Age Duration

// ParseAge reads an age. Its error continues a sentence whose subject is the key or flag.
func ParseAge(text string) (time.Duration, error) {
	const maxDays = 36500
	lower := strings.ToLower(text)
	count, _, _ := strings.Cut(lower, "d")
	days, err := parseNumber(strings.TrimSpace(count))
	if err == nil && slices.Contains([]string{"d", "day", "days"}, lower[len(count):]) && days > 0 && days <= maxDays {
		return time.Duration(days * float64(wholeDay)), nil
	}
	var length Duration
	if length.parse(text, Dirs{}) != nil {
		return 0, fmt.Errorf("is %s, and must be a length of time above zero and within 100 years, such as 30d, 12h or 90m", quote(text))
	}
	return time.Duration(length), nil
}

func (a *Age) parse(text string, _ Dirs) error {
	length, err := ParseAge(text)
	*a = Age(length)
	return err
}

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
	if words.read(d, key, n); len(words) == 0 {
		d.require(key, "is empty: leave it out for every alert, or remove alerts for none")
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
		return errors.New("holds a URL, which is a secret and is not shown: put it in a file, and name that")
	}
	return (*Path)(p).parse(text, dirs)
}

// A Source says where a secret is. At most one of Variable and File is set, and neither if there is none.
type Source struct {
	// Key is the key that names it.
	Key      string
	Variable Variable
	File     Path
}

func newSource(stem string, variable Variable, file Path) Source {
	if file != "" {
		return Source{Key: stem + "_file", File: file}
	}
	return Source{Key: stem + "_env", Variable: variable}
}

// Named reports whether there is a secret.
func (s Source) Named() bool { return s.Variable != "" || s.File != "" }

// ListenToken says where the token of listen is.
func (f File) ListenToken() Source {
	return newSource("listen_token", f.ListenTokenEnv, f.ListenTokenFile)
}

// Webhook says where the URL of alerts is.
func (f File) Webhook() Source {
	return newSource("alerts.url", f.Alerts.URLEnv, Path(f.Alerts.URLFile))
}

// checkEvidence records the faults that lie between the keys of listen and alerts.
func (d *Document) checkEvidence() {
	if d.ListenTokenEnv != "" && d.ListenTokenFile != "" {
		d.Refuse("listen_token_file", "is set beside listen_token_env: keep one")
	}
	if d.Alerts.URLEnv != "" && d.Alerts.URLFile != "" {
		d.Refuse("alerts.url_file", "is set beside url_env: keep one")
	}
	if !d.Webhook().Named() && !reflect.ValueOf(d.Alerts).IsZero() {
		d.require("alerts", "has no webhook: name the variable that holds its URL with url_env, or the file with url_file")
	}
}
