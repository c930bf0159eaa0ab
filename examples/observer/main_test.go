package main

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func Example() {
	main()
	// Output: "unit tests" of acme/app failed on linux
}

func failed(id, name string) lifecycle.Event {
	job := github.Job{ID: id, Name: name, Repository: "acme/app", Result: "failed"}
	return lifecycle.Event{Kind: lifecycle.JobCompleted, Profile: "linux", Job: job}
}

func TestItTellsOfAFailureOnceAndAdmitsWhatItMissed(t *testing.T) {
	var told []string
	f := &failures{notify: func(message string) { told = append(told, message) }}
	f.Observe(failed("1", "two\nlines"))
	f.Observe(failed("1", "two\nlines"))
	f.Observe(lifecycle.Event{Kind: lifecycle.Notice, Missed: 7})
	assert.Equal(t, []string{`"two\nlines" of acme/app failed on linux`, "missed 7 events, which may have held failures"}, told)
}

func TestItsMemoryIsBounded(t *testing.T) {
	f := &failures{notify: func(string) {}}
	for id := range 3 * remembered {
		f.Observe(failed(strconv.Itoa(id), "build"))
	}
	assert.Len(t, f.recent, remembered)
}
