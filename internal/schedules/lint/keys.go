package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pitcrew/pitcrew/internal/schedules/expression"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
)

// A cloud names the places where its long-lived keys go, and what replaces them.
type cloud struct {
	name string
	// keys matches an input of any action, or a variable.
	keys *regexp.Regexp
	// action signs in by OIDC when it is given inputs.
	action, inputs string
	// key is an input of that action whose name says too little to count elsewhere.
	key string
}

var (
	aws = cloud{
		name: "AWS", keys: regexp.MustCompile(`(?i)^aws[-_]secret[-_]access[-_]key$`),
		action: "aws-actions/configure-aws-credentials", inputs: "role-to-assume",
	}
	gcp = cloud{
		name:   "Google Cloud",
		keys:   regexp.MustCompile(`(?i)^(service_account_key|(google|gcp|gcloud)_(application_|cloud_)?(credentials|keyfile|(sa|service|service_account)_key)(_json)?)$`),
		action: "google-github-actions/auth", inputs: "workload_identity_provider", key: "credentials_json",
	}
	azure = cloud{
		name: "Azure", keys: regexp.MustCompile(`(?i)^(azure|arm)[-_](client[-_]secret|credentials)$`),
		action: "azure/login", inputs: "client-id and tenant-id", key: "creds",
	}
	secretReference = regexp.MustCompile(`(?is)\$\{\{.*\bsecrets\s*[.\[]`)
	s3Endpoint      = regexp.MustCompile(`(?i)^(aws|s3)[-_].*endpoint`)
)

func storedKeys(f *workflow.File) []Finding {
	found := keysIn(f.Env, "", nil)
	for _, job := range f.Jobs {
		around := slices.Concat(f.Env, job.Env)
		found = append(found, keysIn(slices.Concat(job.Env, job.With, job.Secrets), "", around)...)
		for _, step := range job.Steps {
			action, _, _ := strings.Cut(strings.ToLower(step.Uses.Text), "@")
			found = append(found, keysIn(slices.Concat(step.Env, step.With), action, around)...)
		}
	}
	return found
}

// keysIn counts only values that come from secrets: others are short-lived outputs, or dummies for a test server.
func keysIn(pairs []workflow.Pair, action string, around []workflow.Pair) (found []Finding) {
	clouds := []cloud{aws, gcp, azure}
	// With an endpoint, an AWS key is for another store that speaks S3, where OIDC may not do.
	if slices.ContainsFunc(slices.Concat(pairs, around), isS3Endpoint) {
		clouds = clouds[1:]
	}
	for _, pair := range pairs {
		if _, literal := expression.Unquote(pair.Value); literal || !secretReference.MatchString(pair.Value) {
			continue
		}
		for _, c := range clouds {
			if c.keys.MatchString(pair.Key) || (action == c.action && strings.EqualFold(pair.Key, c.key)) {
				found = append(found, warn("stored-cloud-key", pair.Line,
					"%s is a stored %s key, which works for whoever gets it: sign in by OIDC, with %s of %s", pair.Key, c.name, c.inputs, c.action))
			}
		}
	}
	return found
}

func isS3Endpoint(pair workflow.Pair) bool {
	return s3Endpoint.MatchString(pair.Key) && !strings.Contains(pair.Value, "amazonaws.com")
}
