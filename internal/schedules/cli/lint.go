package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pitcrew/pitcrew/github/schedules"
	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
	"github.com/pitcrew/pitcrew/internal/schedules/workflow"
	"github.com/pitcrew/pitcrew/internal/text/plural"
)

type lintCommand struct {
	Paths  []string `arg:"" optional:"" name:"path" default:"." help:"A workflow file, a folder of them, or a checkout. Default: the current folder."`
	Policy string   `placeholder:"FILE" help:"The policy file. Default: the checkout's, or in a pull request's job the default branch's."`
	Public bool     `help:"Treat the repository as public. In Actions this is detected."`
	Strict bool     `help:"Fail on warnings too."`
}

func (lintCommand) Help() string {
	return `In Actions, each finding is also printed as an annotation. For a pull request or a merge queue, it uses the default branch's policy, so check out with fetch-depth: 0. Without that it warns, and uses the pull request's own policy.

Examples:

	pitcrew-schedules lint
	pitcrew-schedules lint --strict .github/workflows/nightly.yml`
}

func (c lintCommand) Run(ctx context.Context, in *invocation) error {
	if in.given("policy") && c.Policy == "" {
		return program.Misusef("--policy is empty: name a file, or leave the flag out")
	}
	job, err := in.event()
	if err != nil {
		return program.Misuse(err)
	}
	public := c.Public || (job.Repository.Private != nil && !*job.Repository.Private)
	policies := policyFinder{in: in, file: c.Policy, defaultBranch: job.Repository.DefaultBranch, byRoot: map[string][]byte{}}
	files, unread := workflowFiles(c.Paths)
	all := schedules.LintResult{Findings: []schedules.Finding{}}
	checked := 0
	for _, file := range files {
		rules, err := policies.find(ctx, file)
		if err != nil {
			return err
		}
		if inCheckout(file) == policy.Path { // as a hook that passes every changed file will
			if _, err := readPolicy(file); err != nil {
				return err
			}
			checked++
			continue
		}
		content, err := readFile(file)
		if err != nil {
			unread = append(unread, err)
			continue
		}
		result, err := schedules.Lint(schedules.LintRequest{File: file, Content: content, Policy: rules, Public: public})
		if err != nil {
			return err
		}
		all.Findings = append(all.Findings, result.Findings...)
		checked++
	}
	if len(unread) > 0 {
		err = program.Misuse(errors.Join(unread...))
	} else if countErrors(all.Findings) > 0 || (c.Strict && len(all.Findings) > 0) {
		err = program.Exit(program.ExitFailure)
	}
	if checked == 0 {
		return err
	}
	return cmp.Or(in.showFindings(all, checked), err)
}

func (in *invocation) showFindings(all schedules.LintResult, checked int) error {
	if in.inActions() && !in.JSON {
		for _, f := range all.Findings {
			in.out.annotate(annotation{string(f.Severity), inCheckout(f.File), f.Line, f.Code, f.Message})
		}
	}
	return show(in, all, func(p *page, r schedules.LintResult) {
		for _, f := range r.Findings {
			p.finding(f)
		}
		failed := countErrors(r.Findings)
		p.linef("Checked %s: %s, %s.", plural.Of(checked, "file"), plural.Of(failed, "error"), plural.Of(len(r.Findings)-failed, "warning"))
	})
}

func (p *page) finding(f schedules.Finding) {
	p.linef("%s: %s: %s [%s]", position(f.File, f.Line), f.Severity, f.Message, f.Code)
}

func countErrors(findings []schedules.Finding) (n int) {
	for _, f := range findings {
		if f.Severity == schedules.SeverityError {
			n++
		}
	}
	return n
}

// workflowFiles returns the files that paths stand for, each once. A path that stands for none hides no other.
func workflowFiles(paths []string) (files []string, errs []error) {
	seen := map[string]bool{}
	for _, path := range paths {
		found := []string{filepath.Clean(path)}
		if isDir(path) {
			var err error
			found, err = workflowsIn(path)
			if err != nil {
				errs = append(errs, err)
			}
		}
		for _, file := range found {
			if !seen[file] {
				files = append(files, file)
				seen[file] = true
			}
		}
	}
	return files, errs
}

// workflowsIn leaves out subfolders, as GitHub does, and links, which could lead out of a stranger's checkout.
func workflowsIn(dir string) (files []string, _ error) {
	if inner := filepath.Join(dir, workflow.Dir); isDir(inner) {
		dir = inner
	} else if inner := filepath.Join(dir, "workflows"); isDir(inner) {
		dir = inner
	} else if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return nil, fmt.Errorf("the checkout %q has no %s: name a workflow, or its folder", dir, workflow.Dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, unreadable(dir, err)
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && workflow.IsFileName(entry.Name()) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("the folder %q has no .yml or .yaml file, and no %s: name a workflow, or its folder", dir, workflow.Dir)
	}
	return files, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readLimit only stops an endless read. Workflows and policies have smaller limits, which their readers word.
const readLimit = 8 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, readLimit+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(content) > readLimit {
		return nil, fmt.Errorf("%q is far too large for a workflow or a policy: check that it is the right file", path)
	}
	return content, nil
}

func unreadable(path string, err error) error {
	return fmt.Errorf("%q cannot be read: %w", path, cmp.Or(errors.Unwrap(err), err))
}
