package draft

import (
	"maps"
	"slices"
	"strings"
)

// AWS is a role to assume. Both fields are required.
type AWS struct{ Role, Region string }

// GCP is a workload identity provider, by its full name. With no ServiceAccount, the provider's own identity is used.
type GCP struct{ Provider, ServiceAccount string }

// Azure is an application to sign in as. With no SubscriptionID, the sign-in is to the tenant alone.
type Azure struct{ ClientID, TenantID, SubscriptionID string }

func (j *job) signIn(spec Spec) {
	if c := spec.AWS; c != nil {
		j.federate("AWS", "aws-actions/configure-aws-credentials@v6", map[string]string{"role-to-assume": c.Role, "aws-region": c.Region})
	}
	if c := spec.GCP; c != nil {
		inputs := map[string]string{"workload_identity_provider": c.Provider}
		if c.ServiceAccount != "" {
			inputs["service_account"] = c.ServiceAccount
		}
		j.federate("Google Cloud", "google-github-actions/auth@v3", inputs)
	}
	if c := spec.Azure; c != nil {
		inputs := map[string]string{"client-id": c.ClientID, "tenant-id": c.TenantID}
		if c.SubscriptionID != "" {
			inputs["subscription-id"] = c.SubscriptionID
		} else {
			inputs["allow-no-subscriptions"] = "true"
		}
		j.federate("Azure", "azure/login@v3", inputs)
	}
}

func (j *job) federate(cloud, action string, inputs map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if strings.TrimSpace(inputs[name]) == "" {
			j.refuse("signing in to %s needs a value for %s", cloud, name)
		}
	}
	j.addPermissions(map[string]string{"id-token": "write"})
	j.action(Step{Name: "Sign in to " + cloud, Uses: action, Inputs: inputs})
}
