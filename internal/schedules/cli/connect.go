package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/schedules/target"
	"github.com/pitcrew/pitcrew/internal/text/textfile"
	"github.com/pitcrew/pitcrew/profile"
)

var errNoToken = errors.New("there is no token: export GITHUB_TOKEN or GH_TOKEN, as in GH_TOKEN=$(gh auth token), or give --token-file")

// serverFlags say which GitHub to call, and as whom.
type serverFlags struct {
	Server    string `placeholder:"URL" help:"The GitHub server. Default: GITHUB_SERVER_URL, or github.com."`
	TokenFile string `placeholder:"FILE" help:"A file that holds the token. Default: the variable GITHUB_TOKEN, or GH_TOKEN."`
}

// server returns the server that the token is for, and refuses a target elsewhere.
// A URL never chooses it, or a link to any other site would be sent the token.
func (f serverFlags) server(p Process, targets ...target.Target) (string, error) {
	source := "--server"
	named := f.Server
	if named == "" {
		source = "GITHUB_SERVER_URL"
		named = p.Getenv("GITHUB_SERVER_URL")
	}
	server, err := target.Server(cmp.Or(named, target.DefaultServer))
	if err != nil {
		return "", program.Misusef("%s is not a server: %w", source, err)
	}
	for _, t := range targets {
		if t.Server != "" && t.Server != server {
			return "", program.Misusef("%s is at %s, not %s: a token works on only one server, so name that server with --server", t, t.Server, server)
		}
	}
	return server, nil
}

func (f serverFlags) token(p Process) (profile.Secret, error) {
	token := cmp.Or(strings.TrimSpace(p.Getenv("GITHUB_TOKEN")), strings.TrimSpace(p.Getenv("GH_TOKEN")))
	missing := errNoToken
	if f.TokenFile != "" {
		text, err := textfile.Read(f.TokenFile)
		if err != nil {
			return profile.Secret{}, program.Misusef("--token-file names a file that %w", err)
		}
		token = strings.TrimSpace(string(text))
		missing = errors.New("--token-file names a file that is empty")
	}
	if token == "" {
		return profile.Secret{}, program.Misuse(missing)
	}
	return profile.NewSecret(token), nil
}

func (f serverFlags) client(in *invocation, targets ...target.Target) (*schedules.Client, error) {
	server, err := f.server(in.Process, targets...)
	if err != nil {
		return nil, err
	}
	token, err := f.token(in.Process)
	if err != nil {
		return nil, err
	}
	return schedules.New(schedules.Options{URL: server, Token: token, HTTPClient: in.HTTPClient, Logger: in.logger})
}

// placeFlags say where a command works.
type placeFlags struct {
	Repo string `short:"R" placeholder:"REPO" help:"The repository, as OWNER/NAME or a URL. Default: GITHUB_REPOSITORY."`
	serverFlags
}

// connect returns a client, and the account or repository that an argument names, or else the flag or the environment.
func (f placeFlags) connect(in *invocation, argument string) (*schedules.Client, target.Target, error) {
	t, err := f.locate(in.Process, argument)
	if err != nil {
		return nil, t, err
	}
	client, err := f.client(in, t)
	return client, t, err
}

func (f placeFlags) locate(p Process, argument string) (target.Target, error) {
	text := cmp.Or(argument, f.Repo, p.Getenv("GITHUB_REPOSITORY"))
	if text == "" {
		return target.Target{}, program.Misusef("no repository was given: use --repo OWNER/NAME")
	}
	t, err := target.Parse(text)
	if err != nil {
		return t, program.Misusef("cannot work out the repository: %w", err)
	}
	if argument != "" && f.Repo != "" {
		flagged, err := target.Parse(f.Repo)
		if err != nil || flagged.String() != t.String() || cmp.Or(flagged.Server, t.Server) != cmp.Or(t.Server, flagged.Server) {
			return t, program.Misusef("the argument names %s, but --repo names something else: give only one of them", t)
		}
		t.Server = cmp.Or(t.Server, flagged.Server)
	}
	return t, nil
}

// workflowArgs name one workflow.
type workflowArgs struct {
	Workflow string `arg:"" help:"The workflow's file, such as 'nightly.yml', or its URL."`
	placeFlags
}

// open returns a client, and a target whose Workflow is set.
func (a workflowArgs) open(in *invocation) (*schedules.Client, target.Target, error) {
	if !target.IsURL(a.Workflow) {
		client, t, err := a.connect(in, "")
		t.Workflow = a.Workflow
		return client, t, err
	}
	client, t, err := a.connect(in, a.Workflow)
	if err == nil && t.Workflow == "" {
		err = program.Misusef("the URL does not point to a workflow: give the workflow's file, as in nightly.yml --repo %s", t)
	}
	return client, t, err
}
