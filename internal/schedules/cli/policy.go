package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pitcrew/pitcrew/internal/cli/program"
	"github.com/pitcrew/pitcrew/internal/schedules/policy"
)

// A policyFinder finds the policy that a local workflow file is held to.
type policyFinder struct {
	in *invocation
	// file overrides every other policy.
	file string
	// defaultBranch is empty if it is not known.
	defaultBranch string
	byRoot        map[string][]byte
}

// find returns a policy's content, or nil if there is none. It reads each once.
func (f policyFinder) find(ctx context.Context, workflow string) (content []byte, err error) {
	root := ""
	if f.file == "" {
		root = checkoutRoot(workflow)
	}
	content, known := f.byRoot[root]
	if !known {
		content, err = f.read(ctx, root)
		f.byRoot[root] = content
	}
	return content, err
}

func (f policyFinder) read(ctx context.Context, root string) ([]byte, error) {
	if f.file != "" {
		return readPolicy(f.file)
	}
	// The checkout's must be sound even where it does not count, as it may be merged.
	own, err := readPolicy(filepath.Join(root, policy.Path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if !f.in.onPullRequest() {
		return own, nil
	}
	ref := "refs/remotes/origin/" + f.defaultBranch
	approved, ok := policyAt(ctx, root, ref)
	if !ok {
		f.in.errOut.annotate(annotation{level: "warning", file: policy.Path, title: "policy-source", message: "The default branch is not in this checkout, " +
			"so the policy is the pull request's own, which it may have changed or removed: check out with fetch-depth: 0, or give --policy."})
		return own, nil
	}
	return approved, checkPolicy("origin/"+f.defaultBranch+":"+policy.Path, approved)
}

func readPolicy(path string) ([]byte, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, program.Misusef("the policy %w", err)
	}
	return content, checkPolicy(path, content)
}

// checkPolicy returns a policy's fault under the name of its source.
func checkPolicy(source string, content []byte) error {
	_, err := policy.Parse(content)
	if fault, ok := errors.AsType[*policy.Error](err); ok {
		return program.Misusef("%s: %s", position(source, fault.Line), fault.Message)
	}
	return err
}

// policyAt returns the policy that a checkout has at a ref, and nil if that has none. It is false if git cannot tell.
func policyAt(ctx context.Context, root, ref string) (content []byte, ok bool) {
	git := func(args ...string) ([]byte, error) {
		// In a job's container the checkout is another user's, which git would refuse.
		return exec.CommandContext(ctx, "git", append([]string{"-c", "safe.directory=*", "-C", root}, args...)...).Output()
	}
	listed, err := git("ls-tree", "--full-tree", ref, "--", policy.Path)
	if err != nil || len(listed) == 0 {
		return nil, err == nil
	}
	content, err = git("cat-file", "blob", ref+":"+policy.Path)
	return content, err == nil
}

// checkoutRoot returns the nearest folder above a file that has .git, or else
// the nearest that has .github, or else the file's own.
func checkoutRoot(file string) string {
	start, _ := filepath.Abs(filepath.Dir(file))
	for _, mark := range []string{".git", ".github"} {
		for dir, below := start, ""; dir != below; dir, below = filepath.Dir(dir), dir {
			if _, err := os.Lstat(filepath.Join(dir, mark)); err == nil {
				return dir
			}
		}
	}
	return start
}

// inCheckout returns a file's path in its repository, by which GitHub places an annotation.
func inCheckout(file string) string {
	whole, _ := filepath.Abs(file)
	if path, err := filepath.Rel(checkoutRoot(file), whole); err == nil {
		return filepath.ToSlash(path)
	}
	return file
}
