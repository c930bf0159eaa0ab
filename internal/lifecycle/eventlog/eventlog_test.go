package eventlog

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github"
	"github.com/pitcrew/pitcrew/lifecycle"
)

func TestALapseIsLoggedAsOne(t *testing.T) {
	var out strings.Builder
	log := New(slog.New(slog.NewTextHandler(&out, nil)))
	log.Observe(lifecycle.Event{Kind: lifecycle.JobCompleted, Profile: "linux", Job: github.Job{ID: "1", Name: "build", Result: github.ResultLapsed}})
	assert.Equal(t, `level=INFO msg="assignment lapsed" profile=linux job=build`+"\n", out.String())
}
