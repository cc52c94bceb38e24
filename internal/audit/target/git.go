package target

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/archive"
	"github.com/airlock/airlock/internal/base/hint"
)

func isGitURL(name string) bool {
	scheme, _, ok := strings.Cut(strings.TrimPrefix(name, "git+"), "://")
	if ok {
		return slices.Contains([]string{"https", "http", "ssh", "git", "file"}, scheme)
	}
	user, rest, _ := strings.Cut(name, "@")
	return user != "" && !strings.ContainsAny(user, "-/:") && strings.Contains(rest, ":")
}

// splitGitURL takes apart URL#REF:FOLDER, and the address of a folder or a file
// on a forge's web pages.
func splitGitURL(name string) (repository, ref, folder string) {
	repository, fragment, _ := strings.Cut(strings.TrimPrefix(name, "git+"), "#")
	ref, folder, _ = strings.Cut(fragment, ":")
	for _, marker := range [...]string{"/-/tree/", "/tree/", "/blob/"} {
		if base, rest, ok := strings.Cut(repository, marker); ok && strings.HasPrefix(base, "http") &&
			strings.Count(base, "/") >= 4 {
			repository = base
			ref, folder, _ = strings.Cut(rest, "/")
			break
		}
	}
	return repository, cmp.Or(ref, "HEAD"), path.Clean("./" + folder)
}

// fetchRepository fetches one commit into a bare repository and copies out its
// blobs. Nothing is checked out, so no hook, filter or attribute of the
// repository's applies, and export-ignore hides nothing.
func (t *Target) fetchRepository(ctx context.Context, name string) error {
	t.Kind = "git"
	if _, err := exec.LookPath("git"); err != nil {
		return hint.New("git is not installed", "install it, or audit an archive of the repository")
	}
	repository, ref, folder := splitGitURL(name)
	u, err := t.newUnpacker()
	if err != nil {
		return err
	}
	defer u.close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	g := git{ctx, filepath.Join(t.scratch.Dir, "git")}
	if _, err := g.run("init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	go g.limitSize(cancel)
	if _, err := g.run("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules",
		"--no-auto-maintenance", "--", repository, ref); err != nil {
		return hint.Wrap(fmt.Errorf("%s", strings.ReplaceAll(err.Error(), repository, t.Name)),
			"check the URL, and name a branch, tag or commit as URL#REF")
	}
	commit, err := g.run("rev-parse", "FETCH_HEAD^{commit}")
	if err != nil {
		return err
	}
	t.Resolved = strings.TrimSpace(commit)
	return g.copyOut(t.Resolved, folder, u)
}

// git runs git on a bare repository of Airlock's own making.
type git struct {
	ctx context.Context
	dir string
}

func (g git) command(args ...string) *exec.Cmd {
	// One pack, not loose objects, keeps the size on disk equal to what was sent.
	cmd := exec.CommandContext(g.ctx, "git", append([]string{
		"--git-dir", g.dir, "--literal-pathspecs", "-c", "core.hooksPath=/dev/null", "-c", "fetch.unpackLimit=1",
	}, args...)...)
	cmd.Dir, cmd.WaitDelay = filepath.Dir(g.dir), time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=") // inside a git hook, these name the user's repository
		return slices.Contains([]string{
			"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR",
		}, name)
	})
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file")
	return cmd
}

func (g git) run(args ...string) (string, error) {
	out, err := g.command(args...).Output()
	if g.ctx.Err() != nil {
		return "", context.Cause(g.ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		cause, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n")
		return "", fmt.Errorf("git %s: %s", args[0], strings.TrimPrefix(cause, "fatal: "))
	}
	return string(out), err
}

// limitSize stops a fetch that grows too large; git has no such limit of its own.
func (g git) limitSize(stop context.CancelCauseFunc) {
	for ticks := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-g.ctx.Done():
			return
		case <-ticks:
		}
		packs, _ := os.ReadDir(filepath.Join(g.dir, "objects", "pack")) // it may not be there yet
		for _, pack := range packs {
			if info, err := pack.Info(); err == nil && info.Size() > maxDownload {
				stop(fmt.Errorf("the repository is larger than the limit of %d MiB", maxDownload>>20))
			}
		}
	}
}

type treeEntry struct{ mode, object, name string }

// list stops after the limit, since a small pack can describe a tree without end.
func (g git) list(commit, folder string) ([]treeEntry, error) {
	cmd := g.command("ls-tree", "-r", "-z", commit, "--", folder)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	var entries []treeEntry
	for lines := bufio.NewReader(io.LimitReader(out, maxMetadata)); ; {
		line, err := lines.ReadString(0)
		if err != nil {
			break
		}
		about, name, _ := strings.Cut(strings.TrimSuffix(line, "\x00"), "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			entries = append(entries, treeEntry{fields[0], fields[2], name})
		}
		if len(entries) > recon.MaxFiles {
			_ = cmd.Process.Kill() // it may have ended already
			_ = cmd.Wait()
			return entries, nil
		}
	}
	out.Close()
	return entries, cmd.Wait()
}

func (g git) copyOut(commit, folder string, u *unpacker) error {
	entries, err := g.list(commit, folder)
	if err != nil {
		return fmt.Errorf("git ls-tree: %w", err)
	}
	if len(entries) == 0 {
		return hint.Wrap(fmt.Errorf("commit %.12s has no files at %q", commit, folder),
			"check the folder's name")
	}
	var wanted bytes.Buffer
	entries = slices.DeleteFunc(entries, func(entry treeEntry) bool {
		if entry.mode == "160000" {
			u.report(finding.Unreadable, finding.High, entry.name,
				"is a submodule at commit %s, which was not fetched", entry.object)
			return true
		}
		fmt.Fprintln(&wanted, entry.object)
		return false
	})
	cmd := g.command("cat-file", "--batch=%(objectsize)")
	cmd.Stdin = &wanted
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }() // all that was wanted has been read
	blobs := bufio.NewReader(out)
	budget := recon.NewBudget()
	for _, entry := range entries {
		member := archive.Member{Name: path.Clean(strings.TrimPrefix(entry.name, folder+"/")), Mode: modeOf(entry.mode)}
		var size int64
		if _, err = fmt.Fscanf(blobs, "%d\n", &size); err == nil {
			member.Data, err = budget.Read(io.LimitReader(blobs, size))
		}
		if errors.Is(err, archive.ErrLarge) {
			member.Err, err = err, nil
		}
		if err == nil {
			_, err = blobs.Discard(1)
		}
		if err != nil {
			u.stopped(member.Name, err)
			break
		}
		u.add(member)
	}
	return u.err
}

func modeOf(gitMode string) fs.FileMode {
	switch gitMode {
	case "120000":
		return fs.ModeSymlink
	case "100755":
		return 0o755
	}
	return 0o644
}
