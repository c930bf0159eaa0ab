package calibrate

import (
	"slices"
	"strconv"

	"github.com/pitcrew/pitcrew/internal/text/yamledit"
	"github.com/pitcrew/pitcrew/profile"
)

// Edit returns a config's file with the proposals made. Where a part of it cannot
// be edited the rest is proposed anew, as it may have counted on that change.
func (e *Evidence) Edit(c Config, file []byte) (Report, []byte) {
	c.Profiles = slices.Clone(c.Profiles)
	for {
		report := e.Propose(c)
		if edited, whole := c.edit(report, file); whole {
			return report, edited
		}
	}
}

// edit makes a report's changes, and locks each part of the config that refuses its own.
func (c *Config) edit(report Report, file []byte) (_ []byte, whole bool) {
	whole = true
	set := func(lock *string, quantity string, amount float64, path ...string) {
		if edited, err := yamledit.Set(file, append(path, quantity), Spell(quantity, amount)); err != nil {
			*lock, whole = err.Error(), false
		} else {
			file = edited
		}
	}
	for _, q := range quantities {
		for _, f := range report.Profiles {
			if f.Locked != "" || !f.Of(q).changes() {
				continue
			}
			p := &c.Profiles[slices.IndexFunc(c.Profiles, func(p Profile) bool { return p.Name == f.Profile })]
			set(&p.Locked, q, *f.Of(q).Proposed, "profiles", p.Name, "resources")
			if costFollows(p.Spec, q) {
				set(&p.Locked, q, *f.Of(q).Proposed, "profiles", p.Name, "admission", "cost")
			}
		}
		if report.Budget != nil && report.Budget.Proposed[q] > 0 {
			set(&c.BudgetLocked, q, report.Budget.Proposed[q], "admission", "budget")
		}
	}
	return file, whole
}

// Spell writes an amount exactly, as a config or a flag takes it.
func Spell(quantity string, amount float64) string {
	unit := ""
	switch bytes := int64(amount); {
	case quantity != profile.Memory:
	case bytes%(256*mebibyte) == 0 && bytes >= 1024*mebibyte:
		amount, unit = amount/(1024*mebibyte), "GiB"
	default:
		amount, unit = amount/mebibyte, "MiB"
	}
	return strconv.FormatFloat(amount, 'f', -1, 64) + unit
}
