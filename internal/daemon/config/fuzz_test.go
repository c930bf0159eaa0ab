package config

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pitcrew/pitcrew/internal/text/textfile"
)

// addSeeds adds odd files, and the clean one with a slip of the hand.
func addSeeds(f *testing.F) {
	for _, seed := range []string{
		clean, "", "[", "\t", "a: &a [*a]", "? [a]\n: b", "<<: 1", "profiles: {'': , a.b: {github: [{}, ~]}}",
		"github: [{url: [a.test/b, ~], app: {installation_id: -1}}, {}]\nprofiles: {a: {github: {url: c.test/d}}}",
		"x-a: &a {docker: {shm_size: 1g, pids: -1}}\nlisten: off\nprofiles: {a: {<<: [*a]}, *a : b}",
		"admission: {budget: {cpu: 1, memory: 4g, '': 1, a.b: [1], <<: {gpus: -1}}, lock_dir: ~x}\nprofiles: {a: }",
		"profiles_from: {repo: a/b, path: p, ref: [x]}\ngithub: {url: a.test/b/*}\nprofiles: {a: {timezone: é, build: [], schedule: [{match: {day: '-', time: [[], {}]}}, ~]}}",
		"admission: {budget: &b auto}\nprofiles: {a: {admission: {cost: *b, reserved: 1, borrowable: on, weight: 0}}, b: {admission: {cost: 2}}}",
	} {
		f.Add(seed)
	}
	random := rand.New(rand.NewPCG(1, 1))
	slips := []string{" ", "\t", "\n", "#", ":", "- ", "[", "}", ",", "'", "*a", "&a ", "! ", "<<: ", "\u00a0", "“", "0", "\n---\n"}
	for range 100 {
		at := random.IntN(len(clean))
		f.Add(clean[:at] + slips[random.IntN(len(slips))] + clean[at+random.IntN(2):])
	}
}

// outcome returns what is read from a file's bytes, and its faults.
func outcome(t *testing.T, text string) (file File, faults string) {
	data, err := textfile.UTF8([]byte(text))
	require.NoError(t, err)
	d, err := Extensions{}.parse("f.yml", data, Dirs{Work: "/none", Home: "/none/ada"})
	if err == nil {
		d.Sites()
		file, err = d.File, d.Err()
	}
	if err != nil {
		return File{}, err.Error()
	}
	return file, ""
}

func FuzzEveryFaultHasAPlace(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		_, faults := outcome(t, text)
		for line := range strings.Lines(faults) {
			assert.Regexp(t, `^f\.yml:[1-9]\d*:[1-9]\d*: [^\x00-\x1f]+\n?$`, line)
		}
	})
}

func FuzzHowAFileIsSavedChangesNothing(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.NewReplacer("\r", "", "\ufeff", "").Replace(strings.ToValidUTF8(text, "?"))
		want, faults := outcome(t, text)
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		for _, saved := range []string{crlf, "\ufeff" + text, utf16} {
			got, gotFaults := outcome(t, saved)
			require.Equal(t, want, got)
			require.Equal(t, faults == "", gotFaults == "", "%s\n%s", faults, gotFaults)
		}
	})
}
