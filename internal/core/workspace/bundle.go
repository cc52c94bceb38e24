package workspace

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// unpackLimit is the number of objects from which git fetch keeps a pack whole.
const unpackLimit = 100

// fetch brings a branch's objects into the user's repository, checked.
//
// It does by hand what git fetch does with a bundle, because before git 2.46
// that ignores fetch.fsckObjects.
func (x *transaction) fetch(git homeGit, b *Branch) error {
	isWhole := func() error {
		kind, err := git.run(nil, "cat-file", "-t", b.To)
		if err == nil && kind != "commit" {
			return clash("it does not point to a commit")
		}
		if err == nil {
			_, err = git.run(nil, "rev-list", "--objects", "--quiet", b.To, "--not", "--all")
		}
		return err
	}
	if err := isWhole(); !isRefusal(err) {
		return err
	}
	bundle, err := os.CreateTemp(x.workspace.dir, "bundle")
	if err != nil {
		return err
	}
	defer bundle.Close()
	if err := errors.Join(os.Remove(bundle.Name()), x.bundle(b, bundle)); err != nil {
		return err
	}
	pack, objects, err := packOf(io.NewSectionReader(bundle, 0, maxBundleSize))
	if err != nil {
		return err
	}
	args := []string{"unpack-objects", "--strict", "-q"}
	if objects >= unpackLimit {
		args = []string{"index-pack", "--strict", "--stdin", "--fix-thin"}
	}
	if _, err := git.run(pack, args...); err != nil {
		return err
	}
	return isWhole()
}

// bundle runs git on the copy, inside a sandbox that can only read it.
func (x *transaction) bundle(b *Branch, out io.Writer) error {
	if x.setting.Tier == nil {
		return errors.New("there is no sandbox in which to bundle them")
	}
	tier, err := x.setting.Tier()
	if err != nil {
		return err
	}
	spec := sandbox.Spec{Limits: sandbox.Limits{Memory: bundleMemory, PIDs: bundlePIDs, Disk: bundleDisk, Timeout: sandbox.Duration(bundleTimeout)}}
	for _, t := range x.workspace.trees {
		if t.Role == roleExtra {
			continue
		}
		source := t.copyPath()
		if t.released() {
			source += ".git"
			defer func() { _ = Remove(source) }() // else it goes with the run
			if err := t.writeOutGit(x.ctx, b.repo, source); err != nil {
				return err
			}
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: source, Target: string(t.Target), Access: sandbox.ReadOnly})
	}
	argv := []string{"git", "--git-dir", b.repo.gitDir, "--no-replace-objects", "bundle", "create", "--quiet", "-", "--ignore-missing", b.Ref, "--not"}
	var stderr messageBuffer
	bounded := &boundedWriter{w: out, room: maxBundleSize}
	result, err := sandbox.Run(x.ctx, tier, spec, sandbox.Command{
		Argv: append(argv, x.knownTips(b)...), Env: sandbox.Environ(""), Stdout: bounded, Stderr: &stderr,
	})
	switch {
	case bounded.err != nil:
		return bounded.err
	case err != nil:
		return hint.Wrap(err, "airlock apply --no-commits applies only the files")
	case result.ExitCode != 0:
		return gitRefusal(fmt.Sprintf("%s (exit status %d, inside the sandbox)", &stderr, result.ExitCode))
	}
	return nil
}

// writeOutGit makes again what a released copy held of a repository's git folders.
func (t *tree) writeOutGit(ctx context.Context, repo repository, path string) error {
	end, err := t.readEnd()
	if err != nil {
		return err
	}
	work := filepath.Join(repo.workspace.Root, repo.name) // git enters it, though it may be empty
	unneeded := map[*node]bool{}
	end.walk(string(t.Source), func(hostPath string, n *node) {
		if !within(hostPath, work) && !slices.ContainsFunc([]string{repo.common, repo.gitDir}, func(dir string) bool { return within(dir, hostPath) || within(hostPath, dir) }) {
			unneeded[n] = true
		}
	})
	if err := Remove(path); err != nil {
		return err
	}
	return t.writeOut(ctx, end.without(unneeded), path)
}

// knownTips returns commits that the user's repository had at the start.
func (x *transaction) knownTips(b *Branch) []string {
	files := x.workspace.newReader()
	defer files.close()
	tips, current := b.repo.refs(files, atStart)
	known := append([]string{b.From, tips[current]}, slices.Sorted(maps.Values(tips))...)
	known = slices.DeleteFunc(known, func(tip string) bool { return tip == "" })
	return known[:min(len(known), maxKnownTips)]
}

// packOf skips a bundle's header, whose claims are not needed, and returns its
// pack and the number of objects in that.
func packOf(bundle io.Reader) (io.Reader, uint32, error) {
	const packHeaderSize = 12
	notBundle := clash("git in the sandbox made something that is not a bundle")
	r := bufio.NewReader(bundle)
	for midLine := false; ; {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, 0, notBundle
		}
		if string(line) == "\n" && !midLine {
			break
		}
		midLine = err != nil
	}
	header, err := r.Peek(packHeaderSize)
	if err != nil || string(header[:4]) != "PACK" {
		return nil, 0, notBundle
	}
	return r, binary.BigEndian.Uint32(header[8:]), nil
}

type boundedWriter struct {
	w    io.Writer
	room int64
	err  error
}

func (b *boundedWriter) Write(p []byte) (n int, err error) {
	if b.room -= int64(len(p)); b.room < 0 {
		b.err = clash(fmt.Sprintf("its commits take more than %s", sandbox.Size(maxBundleSize)))
	} else if b.err == nil {
		n, b.err = b.w.Write(p)
	}
	return n, b.err
}
