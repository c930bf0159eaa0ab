package history

import (
	"path"
	"regexp"
	"strings"
)

// splitWorkflow takes apart a job's workflow, which reads OWNER/NAME/.github/workflows/FILE@REF.
// The name of a file and that of a branch may both hold an @. A ref starts with refs/, or else is a commit's hash.
func splitWorkflow(workflow string) (file, ref string) {
	at := strings.Index(workflow, "@refs/")
	if at < 0 {
		at = strings.LastIndex(workflow, "@")
	}
	if at < 0 {
		return workflow, ""
	}
	return workflow[:at], workflow[at+1:]
}

// These are [splitWorkflow] in SQL. They must stay as the migration has them, or SQLite will not use their indexes.
// SQLite cannot search backwards. An rtrim of every other character leaves the text up to the last @ or /.
const (
	atColumn   = `coalesce(nullif(instr(workflow, '@refs/'), 0), nullif(length(rtrim(workflow, replace(workflow, '@', ''))), 0), length(workflow) + 1)`
	refColumn  = `substr(workflow, ` + atColumn + ` + 1)`
	pathColumn = `substr(workflow, 1, ` + atColumn + ` - 1)`
	// fileColumn is the last part of the path, in lower case.
	fileColumn = `lower(substr(` + pathColumn + `, length(rtrim(` + pathColumn + `, replace(workflow, '/', ''))) + 1))`
)

var (
	// repositoryFolder matches the start of a workflow's full name.
	repositoryFolder = regexp.MustCompile(`^[\w-]+/[\w.-]+/\.github/workflows/`)
	// workflowFolder matches a folder that can hold a workflow. GitHub's own, such as Dependabot's, are under dynamic.
	workflowFolder = regexp.MustCompile(`^(\./)?$|(^|/)(workflows/$|dynamic/)`)
)

// workflowFiles returns the names, in lower case, of the files that a filter's Workflow can mean.
func workflowFiles(workflow string) []string {
	folder, file := path.Split(withoutRef(strings.ToLower(workflow)))
	switch extension := path.Ext(file); {
	case file == extension || strings.ContainsAny(file, "*?") || !workflowFolder.MatchString(folder):
		return nil
	case extension == "":
		return []string{file, file + ".yml", file + ".yaml"}
	case isYAML(file):
		return []string{file}
	}
	return nil
}

// withoutRef drops the ref from a workflow that a person typed. Most have none, so the @ of ci@2.yml is the file's.
func withoutRef(typed string) string {
	file, ref := splitWorkflow(typed)
	if isYAML(file) || strings.HasPrefix(ref, "refs/") {
		return file
	}
	return typed
}

func isYAML(file string) bool { return path.Ext(file) == ".yml" || path.Ext(file) == ".yaml" }
