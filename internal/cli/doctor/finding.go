package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Check is the stable code of one thing that can leave jobs queued.
type Check string

// The checks.
const (
	Config      Check = "config"
	Connection  Check = "connection"
	Credentials Check = "credentials"
	Scope       Check = "scope"
	RunnerGroup Check = "runner_group"
	GroupPolicy Check = "group_policy"
	Clock       Check = "clock"
	Session     Check = "session"
	Backend     Check = "backend"
	Limits      Check = "limits"
	Network     Check = "network"
	Image       Check = "image"
	Runner      Check = "runner"
	Worker      Check = "worker"
	Tools       Check = "tools"
	Daemon      Check = "daemon"
	Disk        Check = "disk"
	Budget      Check = "budget"
	StateDir    Check = "state_dir"
	LockDir     Check = "lock_dir"
	Manager     Check = "manager"
	Labels      Check = "labels"
)

var reportOrder = []Check{
	Config, Connection, Credentials, Scope, RunnerGroup, GroupPolicy, Clock, Session,
	Backend, Limits, Network, Image, Runner, Worker, Tools, Daemon, Disk, Budget, StateDir, LockDir, Manager, Labels,
}

// A Verdict is the outcome of a check.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning" // some jobs may wait or fail, now or soon
	Fault   Verdict = "fault"
	Unknown Verdict = "unknown" // it could not be checked
	Skipped Verdict = "skipped" // it needs another check to pass first
)

// A Finding is a check's verdict on some profiles or scopes.
type Finding struct {
	Check   Check   `json:"check"`
	Verdict Verdict `json:"verdict"`
	// Subjects are the profiles, scopes or pools that it applies to. Empty means the host.
	Subjects []string `json:"subjects,omitempty"`
	Detail   string   `json:"detail"`
	// Remedy is empty if the verdict is OK or Skipped, and only then.
	Remedy string `json:"remedy,omitempty"`
}

func pass(check Check, format string, args ...any) Finding {
	return Finding{Check: check, Verdict: OK, Detail: fmt.Sprintf(format, args...)}
}

// skip marks checks that need another to pass first.
func skip(needs Check, checks ...Check) (all []Finding) {
	for _, check := range checks {
		all = append(all, Finding{Check: check, Verdict: Skipped, Detail: "waits for the check " + string(needs)})
	}
	return all
}

// withSubject sets the subject of findings.
func withSubject(subject string, findings ...Finding) []Finding {
	for i := range findings {
		findings[i].Subjects = []string{subject}
	}
	return findings
}

func scopeSubject(url string) string { return strings.TrimPrefix(url, "https://") }

func poolSubject(profileName, url string) string { return profileName + " at " + scopeSubject(url) }

// covers reports whether a finding applies to a pool: it is about the host, the profile, the scope or the pool itself.
func (f Finding) covers(profileName, url string) bool {
	return f.Subjects == nil || containsFold(f.Subjects, profileName) || containsFold(f.Subjects, scopeSubject(url)) || containsFold(f.Subjects, poolSubject(profileName, url))
}

// merge sorts findings in the order of the report, and combines those that differ only in their subjects.
func merge(findings []Finding) (merged []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(reportOrder, a.Check), slices.Index(reportOrder, b.Check))
	})
	indexes := map[[4]string]int{}
	for _, f := range findings {
		key := [4]string{string(f.Check), string(f.Verdict), f.Detail, f.Remedy}
		i, seen := indexes[key]
		if !seen {
			indexes[key] = len(merged)
			merged = append(merged, f)
			continue
		}
		for _, subject := range f.Subjects {
			if !slices.Contains(merged[i].Subjects, subject) {
				merged[i].Subjects = append(merged[i].Subjects, subject)
			}
		}
	}
	return merged
}

// Brief lists the first few names, and counts the rest of a total.
func Brief(names []string, total int) string {
	const most = 5
	shown := names[:min(len(names), most)]
	if more := total - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}
