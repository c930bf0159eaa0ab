package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/cli/program"
)

type createCommand struct {
	workflowArgs
	Cron           string            `required:"" placeholder:"CRON" help:"When to run, such as '0 3 * * 1-5'."`
	Timezone       string            `placeholder:"ZONE" help:"The cron's time zone, such as Europe/Paris. Default: UTC."`
	ExactMinute    bool              `help:"Do not move a round minute to one when GitHub is less busy."`
	Profile        string            `required:"" placeholder:"LABEL" help:"The profile whose runners take the job."`
	Name           string            `placeholder:"TEXT" help:"The workflow's title. Default: its file's name."`
	TimeoutMinutes int               `placeholder:"N" help:"How long a run may take. Default: 30."`
	Permission     map[string]string `placeholder:"SCOPE=LEVEL" help:"An extra permission for the job, such as issues=write. May be repeated."`
	proposalFlags

	Steps    stepFlags     `embed:"" group:"Steps, which run in the order given"`
	Metadata metadataFlags `embed:"" group:"Metadata"`
	OIDC     oidcFlags     `embed:"" group:"Signing in to a cloud with OIDC"`
}

type stepFlags struct {
	Run      []string `sep:"none" placeholder:"SCRIPT" help:"A step that runs a shell script."`
	Uses     []string `sep:"none" placeholder:"ACTION" help:"A step that uses an action, as OWNER/NAME@REF."`
	Playbook []string `sep:"none" placeholder:"NAME" help:"A step that runs a playbook from the policy."`
	With     []string `sep:"none" placeholder:"NAME=VALUE" help:"An input or variable for the step before it."`
	Secret   []string `sep:"none" placeholder:"NAME=SECRET" help:"Like --with, but the value comes from a secret."`
}

// steps puts the flags' values back in the order of the command line.
func (f stepFlags) steps(in *invocation) (steps []schedules.Step, _ error) {
	next := func(values *[]string) (value string) {
		value = (*values)[0]
		*values = (*values)[1:]
		return value
	}
	for _, item := range in.line.Path {
		if item.Flag == nil {
			continue
		}
		step := schedules.Step{With: map[string]string{}, Secrets: map[string]string{}}
		switch flag := item.Flag.Name; flag {
		case "run":
			step.Run = next(&f.Run)
		case "uses":
			step.Uses = next(&f.Uses)
		case "playbook":
			step.Playbook = next(&f.Playbook)
		case "with", "secret":
			if len(steps) == 0 {
				return nil, program.Misusef("--%s must follow the --run, --uses or --playbook that it is for", flag)
			}
			from := &f.With
			into := steps[len(steps)-1].With
			if flag == "secret" {
				from = &f.Secret
				into = steps[len(steps)-1].Secrets
			}
			name, value, ok := strings.Cut(next(from), "=")
			if !ok {
				return nil, program.Misusef("--%s takes %s", flag, item.Flag.PlaceHolder)
			}
			into[name] = value
			continue
		default:
			continue
		}
		steps = append(steps, step)
	}
	if len(steps) == 0 {
		return nil, program.Misusef("the workflow has no step: give --run, --uses or --playbook")
	}
	return steps, nil
}

// oidcFlags has the fields of [schedules.OIDC], to which it converts.
type oidcFlags struct {
	Cloud          string `name:"oidc" placeholder:"CLOUD" choices:"aws,gcp,azure" help:"Sign in to 'aws', 'gcp' or 'azure'. Azure needs 'az' on the runner."`
	Role           string `name:"aws-role" placeholder:"ARN" help:"The role to assume."`
	Region         string `name:"aws-region" placeholder:"REGION" help:"The region."`
	Provider       string `name:"gcp-provider" placeholder:"NAME" help:"The workload identity provider's full name."`
	ServiceAccount string `name:"gcp-service-account" placeholder:"EMAIL" help:"The service account to act as, if any."`
	ClientID       string `name:"azure-client-id" placeholder:"ID" help:"The application."`
	TenantID       string `name:"azure-tenant-id" placeholder:"ID" help:"The tenant."`
	SubscriptionID string `name:"azure-subscription-id" placeholder:"ID" help:"The subscription."`
}

func (createCommand) Help() string {
	return `The workflow checks out the repository, and then runs your steps. Text that contains ${{ stays text, and is never evaluated.

While the pull request is open, repeating the command opens no second one. A lint error stops it, and lint's other findings go into the pull request.

Examples:

	pitcrew-schedules create report -R acme/app --cron '17 3 * * 1-5' --profile linux --run ./report.sh
	pitcrew-schedules create backup -R acme/app --cron '20 2 * * *' --profile linux \
	  --oidc aws --aws-role arn:aws:iam::123456789012:role/backup --aws-region eu-west-1 \
	  --run ./backup.sh --secret DSN=DATABASE_URL`
}

func (c createCommand) Run(ctx context.Context, in *invocation) error {
	steps, err := c.Steps.steps(in)
	if err != nil {
		return err
	}
	var oidc *schedules.OIDC
	if c.OIDC != (oidcFlags{}) {
		oidc = new(schedules.OIDC(c.OIDC))
		if oidc.Cloud == "" {
			return program.Misusef("a cloud's flags need --oidc aws, --oidc gcp or --oidc azure")
		}
	}
	client, t, err := c.open(in)
	if err != nil {
		return err
	}
	m := c.Metadata
	result, err := client.Create(ctx, schedules.CreateRequest{
		Repository: t.String(), Workflow: t.Workflow, Name: c.Name, Cron: c.Cron, Timezone: c.Timezone, ExactMinute: c.ExactMinute,
		Profile: c.Profile, Steps: steps, TimeoutMinutes: c.TimeoutMinutes, Permissions: c.Permission, OIDC: oidc,
		Owner: m.Owner, Expires: m.Expires, RiskTier: m.RiskTier, Tags: m.Tag, CostBudget: m.CostBudget, CatchUp: m.CatchUp,
		Reason: c.Reason, DryRun: c.DryRun,
	})
	return cmp.Or(in.showProposal(result, c.DryRun), err)
}
