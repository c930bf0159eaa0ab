package policy

import (
	"fmt"
	"slices"
	"strings"
)

var scopes = []string{
	"actions", "artifact-metadata", "attestations", "checks", "contents", "deployments", "discussions", "id-token",
	"issues", "models", "packages", "pages", "pull-requests", "repository-projects", "security-events", "statuses",
}

// CheckPermission refuses a permission that GitHub cannot grant a job.
func CheckPermission(scope, level string) error {
	levels := []string{"read", "write"}
	switch scope {
	case "id-token":
		levels = []string{"write"}
	case "models":
		levels = []string{"read"}
	}
	if !slices.Contains(scopes, scope) {
		return fmt.Errorf("%q is no permission: use one of %s", scope, strings.Join(scopes, ", "))
	}
	if !slices.Contains(levels, level) {
		return fmt.Errorf("permission %s is %q: use %s", scope, level, strings.Join(levels, " or "))
	}
	return nil
}
