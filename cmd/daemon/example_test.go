package daemon_test

import (
	"context"
	"log"
	"time"

	"github.com/pitcrew/pitcrew"
	"github.com/pitcrew/pitcrew/cmd/daemon"
	"github.com/pitcrew/pitcrew/profile"
)

// This program serves the file's profiles, and one more at the same scopes.
func ExampleDaemon() {
	nightly := profile.Fixed(profile.Spec{Name: "nightly", JobTimeout: 6 * time.Hour}, profile.Capacity{Max: 1})
	d := daemon.Daemon{
		ConfigFile:    "/etc/pitcrew.yml",
		Pools:         []pitcrew.Pool{{Profile: nightly}},
		HandleSignals: true,
	}
	if err := d.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
