package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// A homeGit runs git's plumbing on one of the user's own repositories, never on a copy.
type homeGit struct {
	ctx          context.Context
	work, gitDir string
	// env is added to the user's environment.
	env []string
	// prompts lets git and what it starts use the terminal, to ask for a passphrase.
	prompts bool
}

// gitRestraints keep git from starting anything, since hooks may have just
// been applied, and from fetching an object that a sandbox named.
var gitRestraints = []string{
	"--no-replace-objects", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c",
	"protocol.allow=never",
	"-c", "core.quotePath=true", "-c", "log.showSignature=false", "-c", "color.ui=false",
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

// run returns what git prints, without the last line end.
func (g homeGit) run(stdin io.Reader, args ...string) (string, error) {
	out, err := g.output(stdin, maxReportSize, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

func (g homeGit) output(stdin io.Reader, limit int64, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(g.ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"--git-dir", g.gitDir}, gitRestraints, args)...)
	// Git removes its lock files on SIGTERM, and Ctrl-C reaches it only through ctx.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, gitGrace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !g.prompts}
	var stdout bytes.Buffer
	var stderr messageBuffer
	bounded := &boundedWriter{w: &stdout, room: limit}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.work, stdin, bounded, &stderr
	if !exists(g.work) {
		return nil, clash(fmt.Sprintf("%q is gone", g.work))
	}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_")
	})
	if info, err := os.Stat(g.gitDir); err == nil && os.Geteuid() == 0 {
		// Root must not obey another user's config, nor leave its files in their repository.
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			cmd.SysProcAttr.Credential = &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
			cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
		}
	}
	cmd.Env = slices.Concat(cmd.Env, g.env, []string{"GIT_NO_LAZY_FETCH=1"})
	err := cmd.Run()
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case bounded.err != nil:
		return nil, bounded.err
	case exited && ctx.Err() == nil:
		return nil, gitRefusal(stderr.String())
	case err != nil && g.ctx.Err() != nil:
		return nil, g.ctx.Err()
	case err != nil:
		return nil, hint.Wrap(fmt.Errorf("cannot run git %s: %w", args[0], firstError(ctx.Err(), err)),
			"airlock apply --no-commits applies only the files")
	}
	return stdout.Bytes(), nil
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

// A homeRef is one of the user's refs.
type homeRef struct{ id, checkedOutAt string }

func (g homeGit) refs(only ...string) (map[string]homeRef, error) {
	text, err := g.run(nil, append([]string{
		"for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)",
	}, only...)...)
	refs := map[string]homeRef{}
	for line := range strings.SplitSeq(text, "\n") {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			refs[fields[0]] = homeRef{fields[1], fields[2]}
		}
	}
	return refs, err
}

// stash returns the commits of the stash, newest first.
func (g homeGit) stash() ([]string, error) {
	text, err := g.ask("rev-list", "--walk-reflogs", stashRef, "--")
	return strings.Fields(text), err
}

// descends reports whether a commit leads to another. Every commit leads to none.
func (g homeGit) descends(commit, ancestor string) bool {
	if ancestor == "" || commit == ancestor {
		return true
	}
	_, err := g.run(nil, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

// hasCommits reports whether a branch has all that lead to tip, perhaps rebased.
func (g homeGit) hasCommits(branch, tip string) bool {
	missing, err := g.run(nil, "rev-list", "--cherry-pick", "--right-only", "--max-count=1", branch+"..."+tip, "--")
	return err == nil && missing == ""
}

// edits returns what differs between two commits, of which the first may be none.
func (g homeGit) edits(from, to string) ([]treeEdit, error) {
	from, err := g.treeOf(from)
	if err != nil {
		return nil, err
	}
	text, err := g.run(nil, "diff-tree", "-r", "--no-renames", "--no-abbrev", from, to, "--")
	return editsIn(text), err
}

// written returns every version that the commits which rev-list names give a file.
func (g homeGit) written(stdin []byte, revList ...string) ([]treeEdit, error) {
	commits, err := g.output(bytes.NewReader(stdin), maxReportSize,
		append([]string{"rev-list", "--ignore-missing", "--stdin"}, revList...)...)
	if err != nil {
		return nil, err
	}
	text, err := g.run(bytes.NewReader(commits), "diff-tree", "--stdin", "-r", "-c", "--root", "--no-renames",
		"--no-abbrev", "--no-commit-id")
	return slices.DeleteFunc(editsIn(text), func(e treeEdit) bool { return e.mode == "" || e.mode == gitlinkMode }), err
}

// recentVersions returns, by path, the blobs that have been committed or stashed since a time.
func (g homeGit) recentVersions(since time.Time) map[string][]string {
	stash, _ := g.stash()
	list, _ := g.written(revisions(stash, nil), "--all", fmt.Sprint("--max-age=", since.Unix()-1)) // an error proves nothing
	versions := map[string][]string{}
	for _, e := range list {
		versions[e.name] = append(versions[e.name], e.id)
	}
	return versions
}

func editsIn(text string) (list []treeEdit) {
	for line := range strings.SplitSeq(text, "\n") {
		if e, ok := rawEdit(line).parse(); ok {
			list = append(list, e)
		}
	}
	return list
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
