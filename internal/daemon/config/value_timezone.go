package config

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Zone is the name of a time zone that can be loaded.
type Zone string

// Location returns the zone, or the host's if it is empty.
func (z Zone) Location() *time.Location {
	if location, err := time.LoadLocation(string(z)); err == nil && z != "" {
		return location
	}
	return time.Local
}

var (
	zoneRegions   = []string{"Europe", "America", "Asia", "Africa", "Australia", "Pacific", "Atlantic", "Indian"}
	offsetPattern = regexp.MustCompile(`(?i)^(utc|gmt)? *[+-]\d`)
	// abbreviations cover only half of a zone's year. EST and MST would load, but ignore summer time.
	abbreviations = map[string]string{
		"EST": "America/New_York", "EDT": "America/New_York", "CST": "America/Chicago", "CDT": "America/Chicago",
		"MST": "America/Denver", "MDT": "America/Denver", "PST": "America/Los_Angeles", "PDT": "America/Los_Angeles",
		"BST": "Europe/London", "CEST": "Europe/Paris", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "AEST": "Australia/Sydney",
	}
)

func (z *Zone) read(d *decoder, key string, n *yaml.Node) {
	// A guess tries hundreds of names, which a file full of faults would make slow.
	const maxGuesses = 20
	var text string
	d.decodeValue(key, n, reflect.ValueOf(&text).Elem())
	if text == "" {
		return
	}
	if err := z.set(text, len(d.faults) < maxGuesses); err != nil {
		d.Refuse(key, err.Error())
	}
}

func (z *Zone) set(text string, guess bool) error {
	if place, ok := abbreviations[strings.ToUpper(text)]; ok {
		return fmt.Errorf("is %s, an abbreviation, which does not say when the clocks change: name a place, such as %s", quote(text), place)
	}
	if offsetPattern.MatchString(text) {
		return fmt.Errorf("is %s, an offset, which does not say when the clocks change: name a place, such as Europe/Paris", quote(text))
	}
	if isZone(text) {
		*z = Zone(text)
		return nil
	}
	if guess {
		if meant := guessZone(fmt.Sprintf("%.40s", text)); meant != "" {
			return fmt.Errorf("is %s, which is not a time zone: did you mean %s?", quote(text), meant)
		}
	}
	return fmt.Errorf("is %s, which is not a time zone: write UTC, or an IANA name such as Europe/Paris or America/New_York", quote(text))
}

func isZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != ""
}

// guessZone returns the zone that differs from the text by its case, its spaces,
// its region or one typo in its city, or "". Zones cannot be listed, only tried.
func guessZone(text string) string {
	name := []rune(strings.ToLower(strings.NewReplacer(" / ", "/", " ", "_", "-", "_", `\`, "/").Replace(text)))
	for i := range name {
		if i == 0 || !unicode.IsLetter(name[i-1]) {
			name[i] = unicode.ToUpper(name[i])
		}
	}
	whole := string(name)
	cut := strings.LastIndex(whole, "/") + 1
	city := whole[cut:]
	candidates := []string{whole, strings.ToUpper(whole)}
	for _, region := range zoneRegions {
		candidates = append(candidates, region+"/"+city)
	}
	for _, spelling := range misspellings(city) {
		candidates = append(candidates, whole[:cut]+spelling)
	}
	if i := slices.IndexFunc(candidates, isZone); i >= 0 {
		return candidates[i]
	}
	return ""
}

// misspellings returns the word with a letter dropped, swapped with the next, changed or added. The first letter stays.
func misspellings(word string) (all []string) {
	for i := 1; i <= len(word); i++ {
		before, after := word[:i], word[i:]
		rest := after[min(1, len(after)):]
		all = append(all, before+rest)
		if len(after) > 1 {
			all = append(all, before+after[1:2]+after[:1]+after[2:])
		}
		for letter := 'a'; letter <= 'z'; letter++ {
			all = append(all, before+string(letter)+rest, before+string(letter)+after)
		}
	}
	return all
}
