package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/spelling"
)

// permissionLevels has what GitHub can grant a job, by scope.
var permissionLevels = map[string][]string{
	"actions":              {"read", "write"},
	"artifact-metadata":    {"read", "write"},
	"attestations":         {"read", "write"},
	"checks":               {"read", "write"},
	"code-quality":         {"read", "write"},
	"contents":             {"read", "write"},
	"copilot-requests":     {"write"},
	"deployments":          {"read", "write"},
	"discussions":          {"read", "write"},
	"drives":               {"read", "write"},
	"id-token":             {"write"},
	"issues":               {"read", "write"},
	"models":               {"read"},
	"packages":             {"read", "write"},
	"pages":                {"read", "write"},
	"pull-requests":        {"read", "write"},
	"repository-projects":  {"read", "write"},
	"security-events":      {"read", "write"},
	"statuses":             {"read", "write"},
	"vulnerability-alerts": {"read"},
}

// CheckScope refuses a name that is not one of GitHub's permissions.
func CheckScope(scope string) error {
	if permissionLevels[scope] != nil {
		return nil
	}
	scopes := slices.Sorted(maps.Keys(permissionLevels))
	if meant := spelling.Nearest(scope, scopes); meant != "" {
		return fmt.Errorf("%.80q is not a permission: did you mean %s?", scope, meant)
	}
	return fmt.Errorf("%.80q is not a permission: use one of %s", scope, strings.Join(scopes, ", "))
}

// CheckPermission refuses a permission that GitHub cannot grant a job.
func CheckPermission(scope, level string) error {
	if err := CheckScope(scope); err != nil {
		return err
	}
	if levels := permissionLevels[scope]; !slices.Contains(levels, level) {
		return fmt.Errorf("permission %s is %.80q: use %s", scope, level, strings.Join(levels, " or "))
	}
	return nil
}
