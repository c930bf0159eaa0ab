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
	Timezone       string            `placeholder:"ZONE" help:"The cron's zone, such as Europe/Paris. Default: UTC."`
	ExactMinute    bool              `help:"Keep a round minute, which is otherwise moved to one at which GitHub is less busy."`
	Profile        string            `required:"" placeholder:"LABEL" help:"The profile whose runners take the job."`
	Name           string            `placeholder:"TEXT" help:"The workflow's title. Default: its file's name."`
	TimeoutMinutes int               `placeholder:"N" help:"How long a run may take. Default: 30."`
	Permission     map[string]string `placeholder:"SCOPE=LEVEL" help:"A further permission of its token, such as issues=write. May be repeated."`
	proposalFlags

	Steps    stepFlags     `embed:"" group:"Steps, which run in the order given"`
	Metadata metadataFlags `embed:"" group:"Metadata"`
	OIDC     oidcFlags     `embed:"" group:"Signing in to a cloud with OIDC"`
}

type stepFlags struct {
	Run      []string `sep:"none" placeholder:"SCRIPT" help:"A shell script."`
	Uses     []string `sep:"none" placeholder:"ACTION" help:"An action, as OWNER/NAME@REF."`
	Playbook []string `sep:"none" placeholder:"NAME" help:"A playbook that the repository's policy registers."`
	With     []string `sep:"none" placeholder:"NAME=VALUE" help:"An input of the action or playbook before it, or a variable of the script."`
	Secret   []string `sep:"none" placeholder:"NAME=SECRET" help:"Like --with, but filled from the repository's secret of that name."`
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
	Cloud          string `name:"oidc" placeholder:"CLOUD" choices:"aws,gcp,azure" help:"aws, gcp or azure. For azure, the runner needs the az command."`
	Role           string `name:"aws-role" placeholder:"ARN" help:"The role to assume."`
	Region         string `name:"aws-region" placeholder:"REGION" help:"The region."`
	Provider       string `name:"gcp-provider" placeholder:"NAME" help:"The workload identity provider's full name."`
	ServiceAccount string `name:"gcp-service-account" placeholder:"EMAIL" help:"The service account to act as, if any."`
	ClientID       string `name:"azure-client-id" placeholder:"ID" help:"The application."`
	TenantID       string `name:"azure-tenant-id" placeholder:"ID" help:"The tenant."`
	SubscriptionID string `name:"azure-subscription-id" placeholder:"ID" help:"The subscription."`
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
