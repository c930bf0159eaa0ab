package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/github/githubtest"
)

func TestTheAdviceOnAPublicRepositoryFitsHowTheManagerWasRun(t *testing.T) {
	h := withoutEngine(t)
	h.github.SetVisibility("acme/app", githubtest.Public)

	stop, await := h.logged("run", "--url", h.url, "--listen", "off")
	await("(accept that with `pitcrew run --allow-public`)")
	assert.NotContains(t, stop(), "allow_public")

	h.configure("runner", "", "")
	stop, await = h.logged("run", "--shutdown", "drain")
	await("(accept that with `allow_public: true` in the config)")
	assert.NotContains(t, stop(), "--allow-public")
}
