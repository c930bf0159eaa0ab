package alert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Limits in characters. Escaping makes a line five times as long at most, and a Slack section takes 3,000.
const (
	nameLimit = 100
	lineLimit = 400
)

// A notice says that an alert is firing, or has been resolved.
type notice struct {
	subject
	resolved  bool
	since, at time.Time
	// count is how many incidents it sums up, and zero for a fault that lasts.
	count int
	// details may hold strangers' text.
	details []string
	// failures are the jobs that the first of the details describe, if it is about failed jobs.
	failures []failure
	// onlyFull reports that no job is known to be withheld: GitHub does not tell a full pool of its queue.
	onlyFull bool
}

// headlines has what to say of each kind when it fires, and when it is resolved.
var headlines = map[Kind][2]string{
	ProfileFailing:   {"failing", "no longer failing"},
	JobsWithheld:     {"jobs have been withheld too long", "jobs are no longer withheld"},
	WorkerLost:       {"lost", "no more workers have been lost"},
	JobFailed:        {"failed", "no more jobs have failed"},
	RunnerOutdated:   {"the runner is outdated", "the outdated runner is no longer in use"},
	DiskLow:          {"the disk is low", "the disk is no longer low"},
	TokenExpiring:    {"the GitHub token expires within 14 days", "the expiring token is no longer in use"},
	ForwardingBehind: {"log forwarding is behind", "log forwarding has caught up"},
}

// title holds only PitCrew's words and the profile's name.
func (n notice) title() string {
	text := headlines[n.kind][0]
	noun := map[Kind]string{WorkerLost: "worker", JobFailed: "job"}[n.kind]
	switch {
	case n.resolved:
		text = headlines[n.kind][1]
	case n.onlyFull:
		text = "full for too long, so jobs may be waiting on GitHub"
	case n.count == 1:
		text = fmt.Sprintf("1 %s %s", noun, text)
	case n.count > 1:
		text = fmt.Sprintf("%d %ss %s", n.count, noun, text)
	}
	if n.profile == "" {
		return text
	}
	return n.profile + ": " + text
}

func (n notice) state() string {
	if n.resolved {
		return "resolved"
	}
	return "firing"
}

func (n notice) lines() []string {
	lines := make([]string, len(n.details))
	for i, detail := range n.details {
		lines[i] = clip(detail, lineLimit)
	}
	return lines
}

func (n notice) encode(f Format, source string) ([]byte, error) {
	if f == Slack {
		return json.Marshal(n.slack(source))
	}
	return json.Marshal(document{
		Version: 1, Source: source, Kind: n.kind, Profile: n.profile, State: n.state(),
		Since: n.since.UTC(), Time: n.at.UTC(), Count: n.count, Title: n.title(), Details: n.lines(),
	})
}

// document is the JSON format. Within a version, fields are only added.
type document struct {
	Version int       `json:"version"`
	Source  string    `json:"source"`
	Kind    Kind      `json:"kind"`
	Profile string    `json:"profile,omitempty"`
	State   string    `json:"state"`
	Since   time.Time `json:"since"`
	Time    time.Time `json:"time"`
	Count   int       `json:"count,omitempty"`
	Title   string    `json:"title"`
	Details []string  `json:"details"`
}

type slackMessage struct {
	Text   string       `json:"text"`
	Mrkdwn bool         `json:"mrkdwn"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

// slack puts strangers' text in a plain_text block alone, where nothing is
// markup. The top-level text, which notifications show, has none of it.
func (n notice) slack(source string) slackMessage {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	section := func(text string) slackBlock { return slackBlock{"section", slackText{Type: "plain_text", Text: text}} }

	title := escape(fmt.Sprintf("[%s] %s (%s)", strings.ToUpper(n.state()), n.title(), cmp.Or(source, "PitCrew")))
	m := slackMessage{Text: title, Blocks: []slackBlock{section(title)}}
	for _, line := range n.lines() {
		m.Blocks = append(m.Blocks, section(escape(line)))
	}
	return m
}

// clip makes text one short line, with nothing in it that a terminal obeys or that turns text around.
func clip(text string, limit int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}
