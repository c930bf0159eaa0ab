package lint

import (
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// permissions finds write access that no job asked for by name.
func permissions(f *workflow.File) (found []Finding) {
	const writeAll = "write-all lets every run change anything: name the permissions that each job needs"
	if p := f.Permissions; p != nil && p.All == "write-all" {
		found = append(found, warn("standing-write", p.Line, writeAll))
	} else if p != nil {
		for _, scope := range p.Scopes {
			// id-token changes nothing in the repository.
			if scope.Value == "write" && scope.Key != "id-token" {
				found = append(found, warn("standing-write", scope.Line,
					"%s: write applies to the whole workflow: move it to the job that needs it", scope.Key))
			}
		}
	}
	var unlimited []string
	for _, job := range f.Jobs {
		if p := job.Permissions; p != nil && p.All == "write-all" {
			found = append(found, warn("standing-write", p.Line, writeAll))
		} else if p == nil && f.Permissions == nil {
			unlimited = append(unlimited, job.ID)
		}
	}
	if len(unlimited) > 0 {
		found = append(found, warn("default-permissions", f.ScheduleLine,
			"no permissions limit %s, and the repository's default may be write: add \"permissions: {contents: read}\" at the top",
			"job "+strings.Join(unlimited, ", ")))
	}
	return found
}

// unknownPermissions only warns, because GitHub may have added a permission since this release.
func unknownPermissions(f *workflow.File) (found []Finding) {
	all := []*workflow.Permissions{f.Permissions}
	for _, job := range f.Jobs {
		all = append(all, job.Permissions)
	}
	for _, p := range all {
		if p == nil {
			continue
		}
		for _, scope := range p.Scopes {
			err := policy.CheckScope(scope.Key)
			if scope.Value != "none" {
				err = policy.CheckPermission(scope.Key, scope.Value)
			}
			if err != nil {
				found = append(found, warn("unknown-permission", scope.Line, "%v", err))
			}
		}
	}
	return found
}
