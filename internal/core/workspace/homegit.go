package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
)

// A homeGit runs git's plumbing on one of the user's own repositories, never on a copy.
type homeGit struct {
	ctx          context.Context
	work, gitDir string
}

func (x *transaction) git(repository, gitDir string) homeGit {
	return homeGit{x.ctx, filepath.Join(x.workspace.Root, repository), gitDir}
}

// gitRestraints keep git from starting anything, since hooks may have just
// been applied, and from fetching an object that a sandbox named.
var gitRestraints = []string{
	"--no-replace-objects", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never",
}

// A gitRefusal is git's own word on why it did not do something.
type gitRefusal string

func (r gitRefusal) Error() string { return "git says: " + string(r) }

// isRefusal reports whether err is a verdict, as opposed to a failure to run git.
func isRefusal(err error) bool {
	_, refused := errors.AsType[gitRefusal](err)
	_, clashed := errors.AsType[clash](err)
	return refused || clashed
}

func (g homeGit) run(stdin io.Reader, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(g.ctx, bundleTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"--git-dir", g.gitDir}, gitRestraints, args)...)
	var stdout bytes.Buffer
	var stderr messageBuffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.work, stdin, &stdout, &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	if info, err := os.Stat(g.gitDir); err == nil && os.Geteuid() == 0 {
		// Root must not obey another user's config, nor leave its files in their repository.
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
			cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
		}
	}
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1")
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited && ctx.Err() == nil {
		return "", gitRefusal(stderr.String())
	}
	if err != nil {
		return "", hint.Wrap(fmt.Errorf("cannot run git %s: %w", args[0], firstError(ctx.Err(), err)),
			"airlock apply --no-commits applies only the files")
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// ask is run for a question, to which a refusal is the empty answer.
func (g homeGit) ask(args ...string) (string, error) {
	answer, err := g.run(nil, args...)
	if isRefusal(err) {
		err = nil
	}
	return answer, err
}

func (g homeGit) tip(ref string) (string, error) {
	return g.ask("rev-parse", "--verify", "--quiet", ref)
}

// current returns the ref that is checked out, which is HEAD if that is detached.
func (g homeGit) current() (string, error) {
	ref, err := g.ask("symbolic-ref", "--quiet", headRef)
	if ref == "" {
		ref = headRef
	}
	return ref, err
}

// treeOf returns something that git takes for a commit's tree, even if there is no commit.
func (g homeGit) treeOf(commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	return g.run(nil, "hash-object", "-t", "tree", "--stdin")
}

// moveIndex carries the index from one commit to another and keeps what the
// user has staged, or refuses. It leaves the work tree alone.
func (g homeGit) moveIndex(from, to string, options ...string) error {
	from, err := g.treeOf(from)
	if err != nil {
		return err
	}
	if to, err = g.treeOf(to); err != nil {
		return err
	}
	_, err = g.run(nil, slices.Concat([]string{"read-tree", "-m", "-i"}, options, []string{from, to})...)
	return err
}

// A messageBuffer keeps the start of what a program complains about.
type messageBuffer struct{ kept []byte }

func (m *messageBuffer) Write(p []byte) (int, error) {
	m.kept = append(m.kept, p[:min(len(p), maxGitMessage-len(m.kept))]...)
	return len(p), nil
}

func (m *messageBuffer) String() string { return strings.Join(strings.Fields(string(m.kept)), " ") }
