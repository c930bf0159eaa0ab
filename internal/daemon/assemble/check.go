package assemble

import (
	"slices"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/feed"
)

// Check reports the faults of a document that can be found with no network, credential or engine.
// Fetched may be nil. The setup cannot be run.
func Check(env Environment, doc *config.Document, fetched feed.Cache) (Setup, error) {
	a := newAssembler(env, doc)
	a.offline = true
	defer a.conns.Close()
	return a.assemble(fetched)
}

// CheckWithSavedFeeds is [Check] with the feeds as a daemon last saved them. The notes say how each is counted.
func CheckWithSavedFeeds(env Environment, doc *config.Document) (_ Setup, notes []string, err error) {
	var saved feed.Cache
	if dir, err := env.StateDir(doc.StateDir); err == nil {
		saved, _ = feed.ReadCache(dir) // the notes say what is not counted
	}
	for _, f := range offlineFeeds(doc) {
		switch {
		case saved[f.ID] != "":
			notes = append(notes, f.Name+" is counted from the copy that the manager last fetched")
		case f.Wildcard != "":
			notes = append(notes, f.Name+" is counted as one repository, because none has been found yet")
		default:
			notes = append(notes, f.Name+" is not counted, because it has not been fetched yet")
		}
	}
	s, err := Check(env, doc, saved)
	return s, notes, err
}

// HasRemoteProfiles reports whether the setup holds a copy of the file of profiles_from.
func (s Setup) HasRemoteProfiles() bool {
	return slices.ContainsFunc(offlineFeeds(s.Local.Clone()), func(f feed.Feed) bool {
		return f.Wildcard == "" && s.Fetched.Has(f)
	})
}

// offlineFeeds returns feeds that can be named but not fetched.
func offlineFeeds(doc *config.Document) []feed.Feed {
	return assembler{doc: doc, offline: true}.feeds()
}
