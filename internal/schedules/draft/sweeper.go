package draft

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// SweeperName is the name of the sweeper's file, without its extension.
const SweeperName = "pitcrew-sweep"

const command = "github.com/pitcrew/pitcrew/cmd/pitcrew-schedules"

// SweeperSpec describes the workflow that sweeps its own repository.
type SweeperSpec struct {
	// Profile is the label for runs-on.
	Profile string
	// Cron is moved off a round minute. Empty means once a day.
	Cron string
	// Metadata needs an owner. With no risk tier it is high, and with no expiry it never expires.
	Metadata workflow.Metadata
	// Version is the release or commit of pitcrew-schedules to install. Empty means the latest.
	Version string
	// CatchUp adds --catch-up.
	CatchUp bool
	// PricePerMinute is the value of --price-per-minute. Empty leaves the flag out.
	PricePerMinute string
}

var versionForm = regexp.MustCompile(`^\w[\w.+-]*$`)

// Sweeper returns the sweeper's own workflow. Its token can disable and fire workflows and keep issues, but not change files.
func Sweeper(s SweeperSpec) ([]byte, error) {
	version := cmp.Or(s.Version, "latest")
	if !versionForm.MatchString(version) {
		return nil, fmt.Errorf("version %q cannot be installed: give a tag such as v1.2.0, or a commit", version)
	}
	s.Metadata.RiskTier = cmp.Or(s.Metadata.RiskTier, "high")
	s.Metadata.NeverExpires = s.Metadata.Expires.IsZero()
	sweep := "pitcrew-schedules sweep --apply"
	env := map[string]string{}
	if s.CatchUp {
		sweep += " --catch-up"
	}
	if s.PricePerMinute != "" {
		sweep += ` --price-per-minute "$PRICE_PER_MINUTE"`
		env["PRICE_PER_MINUTE"] = s.PricePerMinute
	}
	j := &job{permissions: map[string]string{"actions": "write", "contents": "read", "issues": "write"}}
	j.action(Step{Uses: "actions/setup-go@v6", Inputs: map[string]string{"go-version": "stable", "cache": "false"}})
	j.shell(Step{Name: "Install", Run: "go install " + command + "@" + version})
	j.shell(Step{Name: "Sweep", Run: sweep, Inputs: env, Secrets: map[string]string{"GITHUB_TOKEN": "GITHUB_TOKEN"}})
	return render(Spec{Name: SweeperName, Title: "Sweep schedules", Cron: cmp.Or(s.Cron, "0 6 * * *"), Profile: s.Profile, Metadata: s.Metadata}, j)
}
