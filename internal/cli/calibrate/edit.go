package calibrate

import (
	"slices"
	"strconv"

	"github.com/pitcrew/pitcrew/internal/text/yamledit"
	"github.com/pitcrew/pitcrew/profile"
)

// Edit returns a config's file with the proposals made. If one part cannot
// be edited, the proposals are made again without it, because the others may depend on that change.
func (e *Evidence) Edit(c Config, file []byte) (Report, []byte) {
	c.Profiles = slices.Clone(c.Profiles)
	for {
		report := e.Propose(c)
		if edited, complete := c.edit(report, file); complete {
			return report, edited
		}
	}
}

// edit makes a report's changes, and locks each part of the config that cannot be edited.
func (c *Config) edit(report Report, file []byte) (_ []byte, complete bool) {
	complete = true
	set := func(lock *string, quantity string, amount float64, path ...string) {
		edited, err := yamledit.Set(file, append(path, quantity), Spell(quantity, amount))
		if err != nil {
			*lock = err.Error()
			complete = false
			return
		}
		file = edited
	}
	for _, q := range quantities {
		for _, f := range report.Profiles {
			if f.Locked != "" || !f.Of(q).changes() {
				continue
			}
			p := &c.Profiles[slices.IndexFunc(c.Profiles, func(p Profile) bool { return p.Name == f.Profile })]
			set(&p.Locked, q, *f.Of(q).Proposed, "profiles", p.Name, "resources")
			if costEqualsLimit(p.Spec, q) {
				set(&p.Locked, q, *f.Of(q).Proposed, "profiles", p.Name, "admission", "cost")
			}
		}
		if report.Budget != nil && report.Budget.Proposed[q] > 0 {
			set(&c.BudgetLocked, q, report.Budget.Proposed[q], "admission", "budget")
		}
	}
	return file, complete
}

// Spell writes an amount exactly, as a config or a flag takes it.
func Spell(quantity string, amount float64) string {
	unit := ""
	switch bytes := int64(amount); {
	case quantity != profile.Memory:
	case bytes%(256*mebibyte) == 0 && bytes >= 1024*mebibyte:
		amount /= 1024 * mebibyte
		unit = "GiB"
	default:
		amount /= mebibyte
		unit = "MiB"
	}
	return strconv.FormatFloat(amount, 'f', -1, 64) + unit
}
