package workflow

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pitcrew/pitcrew/internal/schedules/pasted"
)

// The keys of the metadata comments, as they are written.
const (
	KeyOwner      = "owner"
	KeyExpires    = "expires"
	KeyRiskTier   = "risk-tier"
	KeyTags       = "tags"
	KeyCostBudget = "cost-budget"
	KeyCatchUp    = "catch-up"
)

const maxValueLength = 500

var (
	metadataKeys = []string{KeyOwner, KeyExpires, KeyRiskTier, KeyTags, KeyCostBudget, KeyCatchUp}

	ownerSeparator = regexp.MustCompile(`[,;]| and | & | @`)
	ownerName      = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._/@+'\[\]-]*(<[^<>\s]+>)?$`)
	tagName        = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._/:=+-]*$`)
)

// MetadataKeys returns every key, in the order in which they are written.
func MetadataKeys() []string { return slices.Clone(metadataKeys) }

// Metadata is what a file's comments say about it. A value that is absent or unreadable is zero.
type Metadata struct {
	// Owner is a login, ORG/TEAM, an address or a name, with no leading @. Several are joined by ", ".
	Owner string
	// Expires is the first moment at which the schedule is expired: for a date, the end of that day in UTC.
	Expires      time.Time
	NeverExpires bool
	// RiskTier is "low", "medium" or "high".
	RiskTier string
	Tags     []string
	Budget   *Budget
	CatchUp  bool
	// Lines has the line of each key that is present, readable or not.
	Lines map[string]int
}

// Owners splits Owner into its names.
func (m Metadata) Owners() []string {
	if m.Owner == "" {
		return nil
	}
	return strings.Split(m.Owner, ", ")
}

// Expired reports whether the schedule has expired by now.
func (m Metadata) Expired(now time.Time) bool { return !m.Expires.IsZero() && !now.Before(m.Expires) }

// Text returns a key's value in its standard form, such as "2027-03-31" or "never". Empty means none.
func (m Metadata) Text(key string) string {
	switch {
	case key == KeyOwner:
		return m.Owner
	case key == KeyExpires && m.NeverExpires:
		return "never"
	case key == KeyExpires && !m.Expires.IsZero():
		return formatExpiry(m.Expires)
	case key == KeyRiskTier:
		return m.RiskTier
	case key == KeyTags:
		return strings.Join(m.Tags, ", ")
	case key == KeyCostBudget && m.Budget != nil:
		return m.Budget.String()
	case key == KeyCatchUp && m.CatchUp:
		return "true"
	}
	return ""
}

// Comments returns the comment lines that say m, each with its newline.
func (m Metadata) Comments() string {
	var b strings.Builder
	for _, key := range metadataKeys {
		if value := m.Text(key); value != "" {
			fmt.Fprintf(&b, "# %s: %s\n", key, value)
		}
	}
	return b.String()
}

// Set reads a value as people type it, and stores it under a key. An error changes nothing.
func (m *Metadata) Set(key, value string) error {
	if len(value) > maxValueLength {
		return fmt.Errorf("%s is %d bytes long, and the limit is %d", key, len(value), maxValueLength)
	}
	err := m.setVisible(key, value)
	r, isPasted := pasted.First(value)
	if err != nil && isPasted && new(Metadata).setVisible(key, pasted.Plain(value)) == nil {
		return fmt.Errorf("%s %q has %s", key, value, pasted.Describe(r))
	}
	return err
}

func (m *Metadata) setVisible(key, value string) error {
	if !utf8.ValidString(value) || strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\t' }) {
		return fmt.Errorf("%s %q: write one line of visible text", key, value)
	}
	next := *m
	if err := next.set(key, unquote(strings.Join(strings.Fields(value), " "))); err != nil {
		return fmt.Errorf("%s %q: %w", key, value, err)
	}
	*m = next
	return nil
}

func (m *Metadata) set(key, value string) (err error) {
	word := strings.TrimSuffix(strings.ToLower(value), ".")
	switch key {
	case KeyOwner:
		m.Owner, err = parseOwner(value)
	case KeyExpires:
		m.Expires = time.Time{}
		m.NeverExpires = slices.Contains([]string{"never", "none", "no", "no expiry"}, word)
		if !m.NeverExpires {
			m.Expires, err = parseExpiry(word)
		}
	case KeyRiskTier:
		m.RiskTier = map[string]string{"low": "low", "med": "medium", "medium": "medium", "high": "high"}[strings.TrimSuffix(word, " risk")]
		if m.RiskTier == "" {
			err = errors.New("write low, medium or high")
		}
	case KeyTags:
		m.Tags, err = parseTags(value)
	case KeyCostBudget:
		m.Budget, err = parseBudget(word)
	case KeyCatchUp:
		m.CatchUp = slices.Contains([]string{"true", "yes", "on"}, word)
		if !m.CatchUp && !slices.Contains([]string{"false", "no", "off"}, word) {
			err = errors.New("write true or false")
		}
	default:
		err = fmt.Errorf("the keys are %s", strings.Join(metadataKeys, ", "))
	}
	return err
}

func unquote(text string) string { return strings.Trim(text, " \"'`“”‘’") }

// list returns the inside of [a, b], or else the text.
func list(text string) string {
	if inner, ok := strings.CutPrefix(text, "["); ok {
		return strings.TrimSuffix(inner, "]")
	}
	return text
}

func parseOwner(text string) (string, error) {
	var names []string
	for _, name := range ownerSeparator.Split(list(text), -1) {
		name = strings.TrimRight(strings.TrimPrefix(unquote(name), "@"), ". '")
		if name != "" {
			names = append(names, name)
		}
	}
	unnamed := func(name string) bool {
		return !ownerName.MatchString(name) || slices.Contains([]string{"todo", "tbd", "none", "n/a", "unknown"}, strings.ToLower(name))
	}
	if len(names) == 0 || slices.ContainsFunc(names, unnamed) {
		return "", errors.New("name a person or a team, such as @mona or @acme/platform")
	}
	return strings.Join(names, ", "), nil
}

func parseTags(text string) (tags []string, err error) {
	for tag := range strings.FieldsFuncSeq(list(text), func(r rune) bool { return strings.ContainsRune(",; ", r) }) {
		tag = strings.TrimPrefix(unquote(tag), "#")
		if !tagName.MatchString(tag) {
			return nil, errors.New("write words with commas between them, such as backup, team-data")
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

func (m *Metadata) clear(key string) {
	switch key {
	case KeyOwner:
		m.Owner = ""
	case KeyExpires:
		m.Expires = time.Time{}
		m.NeverExpires = false
	case KeyRiskTier:
		m.RiskTier = ""
	case KeyTags:
		m.Tags = nil
	case KeyCostBudget:
		m.Budget = nil
	case KeyCatchUp:
		m.CatchUp = false
	}
}
