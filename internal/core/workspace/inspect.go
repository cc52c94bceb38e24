package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A Sandbox runs a command where git is on the PATH, with no network and with
// nothing of the user's but the given mounts.
type Sandbox func(context.Context, sandbox.Spec, sandbox.Command) (sandbox.Result, error)

// inspect runs shell code on the copies, in a sandbox that can only read them.
// Of a copy that was released it shows what needed wants, by real path.
func (w *Workspace) inspect(ctx context.Context, cmd sandbox.Command, limit int64, needed func(string) bool) error {
	if w.Sandbox == nil {
		return errors.New("there is no sandbox in which to run git")
	}
	spec := sandbox.Spec{Limits: sandbox.Limits{
		Memory: gitMemory, PIDs: gitPIDs, Disk: gitDisk, Timeout: sandbox.Duration(gitTimeout),
	}}
	for _, t := range w.trees {
		if t.Role == roleExtra {
			continue
		}
		mount := sandbox.Mount{Source: t.copyPath(), Target: string(t.Source), Access: sandbox.ReadOnly}
		spare := w.temporary()
		defer func() { _ = errors.Join(Remove(spare), Remove(spare+wire.WorkSuffix)) }() // else they go with the run
		switch {
		case t.isOriginal() && t.released():
			end, err := t.readEnd()
			if err != nil {
				return err
			}
			if err := t.writeOut(ctx, end.pruned(string(t.Source), needed), spare); err != nil {
				return err
			}
			mount.Source = spare
		case t.Overlay: // on which whatever git writes goes to a spare upper folder
			mount = sandbox.Mount{
				Source: spare, Target: mount.Target, Access: sandbox.Writable,
				Lower: append([]string{mount.Source}, t.layerPaths()...), NeedsLower: true,
			}
			if err := errors.Join(makeForSandbox(spare), makeForSandbox(spare+wire.WorkSuffix)); err != nil {
				return err
			}
		}
		spec.Mounts = append(spec.Mounts, mount)
	}
	// An outside folder is needed only for a worktree in it, and git is to find no settings there.
	spec.Mounts = slices.DeleteFunc(spec.Mounts, func(m sandbox.Mount) bool {
		return slices.ContainsFunc(w.trees, func(t *tree) bool {
			return t.Role == roleOutside && string(t.Source) == m.Target && !t.holdsWorktree
		})
	})
	spec.Mounts = append(spec.Mounts, w.borrowedMounts()...)
	var stderr messageBuffer
	bounded := &boundedWriter{w: cmd.Stdout, room: limit}
	cmd.Stdout, cmd.Stderr = bounded, &stderr
	cmd.Argv = append([]string{"/bin/sh", "-c", gitFunctions + cmd.Argv[0], "sh"}, cmd.Argv[1:]...)
	switch result, err := w.Sandbox(ctx, spec, cmd); {
	case bounded.err != nil:
		return bounded.err
	case err != nil:
		return err
	case result.ExitCode != 0:
		return gitRefusal(fmt.Sprintf("%s (exit status %d, inside the sandbox)", &stderr, result.ExitCode))
	}
	return nil
}

// temporary returns a path in the workspace that no other process will use.
func (w *Workspace) temporary() string {
	return filepath.Join(w.dir, "tmp-"+strconv.FormatUint(rand.Uint64(), 36))
}

// pruned returns a deep copy of n, whose path is given, with only what is needed.
func (n *node) pruned(path string, needed func(path string) bool) *node {
	twin := *n
	twin.children = nil
	for _, child := range n.children {
		if path := join(path, child.base); needed(path) {
			twin.children = append(twin.children, child.pruned(path, needed))
		}
	}
	return &twin
}

// onlyThese wants some paths, all below them, and the folders above them.
func onlyThese(paths ...string) func(string) bool {
	return func(path string) bool {
		return slices.ContainsFunc(paths, func(wanted string) bool {
			return within(wanted, path) || within(path, wanted)
		})
	}
}

// askStart runs shell code on the refs and the index that a repository had at
// the start. No sandbox has touched those, so git runs outside, with the user's
// objects and none of the repository's settings.
func (r repository) askStart(ctx context.Context, files *reader, script string, stdin []byte) (string, error) {
	t, name, ok := r.workspace.locate(r.common)
	if !ok || t.start.find(name) == nil || !within(r.common, r.gitDir) {
		return "", clash("its git folder is not in the copy")
	}
	var paths []string
	for _, dir := range []string{r.common, r.gitDir} {
		for _, base := range []string{
			"HEAD", "refs", "packed-refs", "reftable", "logs/refs/stash", "shallow", "commondir",
		} {
			paths = append(paths, filepath.Join(dir, base))
		}
	}
	if stdin != nil { // only questions about files need the index
		paths = append(paths, filepath.Join(r.gitDir, "index"))
	}
	wanted := onlyThese(paths...)
	skeleton := r.workspace.temporary()
	defer func() { _ = Remove(skeleton) }() // else it goes with the run
	top := t.start.find(name).pruned(r.common, func(path string) bool {
		return wanted(path) || stdin != nil && strings.HasPrefix(path, r.gitDir+"/sharedindex.")
	})
	if err := t.writeOut(ctx, top, skeleton); err != nil {
		return "", err
	}
	config := "[core]\nrepositoryformatversion = 1\n[extensions]\n"
	for key, value := range map[string]string{"objectformat": "sha256", "refstorage": "reftable"} {
		if r.config(files, "extensions", key) == value {
			config += key + " = " + value + "\n"
		}
	}
	if err := os.WriteFile(filepath.Join(skeleton, "config"), []byte(config), 0o600); err != nil {
		return "", err
	}
	objects := filepath.Join(r.common, "objects")
	if !exists(objects) { // the project is gone
		objects = skeleton
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", gitFunctions+script)
	cmd.Env = []string{
		"PATH=" + r.workspace.GitPath(), "GIT_CONFIG_NOSYSTEM=1", "GIT_OBJECT_DIRECTORY=" + objects,
		"GIT_DIR=" + skeleton + r.gitDir[len(r.common):],
	}
	var stderr messageBuffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = skeleton, bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", firstError(ctx.Err(), gitRefusal(cmp.Or(stderr.String(), err.Error())))
	}
	return string(out), nil
}

// GitPath returns a PATH that finds the user's git, and no program of the project's.
func (w *Workspace) GitPath() string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if _, err := exec.LookPath(filepath.Join(dir, "git")); err == nil && filepath.IsAbs(dir) && !within(w.Root,
			fspath.Resolved(dir)) {
			return dir + ":" + sandbox.SystemPath
		}
	}
	return sandbox.SystemPath
}

type boundedWriter struct {
	w    io.Writer
	room int64
	err  error
}

func (b *boundedWriter) Write(p []byte) (n int, err error) {
	if b.room -= int64(len(p)); b.room < 0 {
		b.err = clash("git's answer is larger than Airlock takes")
	} else if b.err == nil {
		n, b.err = b.w.Write(p)
	}
	return n, b.err
}
