package recon

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/base/archive"
)

func (s *survey) walk(ctx context.Context, root *os.Root, dir string, depth int) error {
	if depth > MaxDepth {
		s.report(finding.TooLarge, finding.High, dir, "folders nest more than %d deep; what is below was not read",
			MaxDepth)
		return nil
	}
	entries, err := list(root, dir)
	if err != nil {
		s.unreadable(dir, err)
	}
	for _, entry := range entries {
		if ctx.Err() != nil || s.full {
			break
		}
		name := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir():
			if s.budget.Files--; s.budget.Files < 0 {
				s.unreadable(name, archive.ErrBudget)
			} else if err := s.walk(ctx, root, name, depth+1); err != nil {
				return err
			}
		case isGitData(name):
			if !s.gitNoted {
				s.report(finding.NotRead, finding.Info, name[:strings.Index(name, ".git/")+4],
					"git's objects, references and logs were not read; its hooks and settings were")
			}
			s.gitNoted = true
		case entry.Type()&fs.ModeSymlink != 0:
			s.readLink(root, name)
		default:
			s.readFile(root, &File{Path: name})
		}
	}
	return ctx.Err()
}

func list(root *os.Root, dir string) ([]fs.DirEntry, error) {
	folder, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// isGitData reports whether git itself keeps a file of this name. Anything else
// below .git is read, because it is a well-known place to hide things.
func isGitData(name string) bool {
	_, inside, ok := strings.Cut("/"+name, "/.git/")
	if !ok {
		return false
	}
	top, _, _ := strings.Cut(inside, "/")
	switch extension := path.Ext(inside); top {
	case "objects":
		return slices.Contains([]string{
			"", ".pack", ".idx", ".rev", ".bitmap", ".promisor", ".keep", ".graph", ".mtimes",
		}, extension)
	case "refs", "logs":
		return languageByName(inside) == ""
	case "hooks":
		return extension == ".sample"
	}
	return slices.Contains([]string{
		"index", "HEAD", "ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "packed-refs", "shallow",
	}, inside)
}

// readLink reads a link to a file under the link's own name too, since the
// name decides how an agent uses the content.
func (s *survey) readLink(root *os.Root, name string) {
	target, err := root.Readlink(name)
	if err != nil {
		s.unreadable(name, err)
		return
	}
	file := &File{Path: name, Link: target}
	info, err := root.Stat(name)
	switch {
	case err == nil && !info.IsDir():
		s.readFile(root, file)
		return
	case err == nil:
	case errors.Is(err, fs.ErrNotExist) && !leaves(name, target):
		s.report(finding.Unreadable, finding.Low, name, "is a link to %q, which does not exist", target)
	default:
		s.report(finding.PathEscape, finding.High, name,
			"is a link to %q, which is not inside the artifact and was not read", target)
	}
	s.budget.Files--
	s.Files = append(s.Files, file)
}

// leaves reports whether a link's target, read as text, is outside the tree.
func leaves(name, target string) bool {
	return path.IsAbs(target) || !fs.ValidPath(path.Join(path.Dir(name), target))
}

func (s *survey) readFile(root *os.Root, file *File) {
	if err := s.load(root, file); err != nil {
		s.unreadable(file.Path, err)
		s.Files = append(s.Files, file)
		return
	}
	s.add(file, 0)
}

func (s *survey) load(root *os.Root, file *File) error {
	// Opening a device can have effects, and opening a FIFO can block. The kind
	// is checked before opening, and again in case the file was swapped.
	info, err := root.Stat(file.Path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		return err
	}
	f, err := root.OpenFile(file.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	if opened, err := f.Stat(); err != nil || !os.SameFile(info, opened) {
		return errors.New("it changed while it was read")
	}
	file.Size, file.Executable = info.Size(), info.Mode()&0o111 != 0
	if file.Size > MaxFileSize {
		return archive.ErrLarge
	}
	s.budget.Files--
	if s.budget.Bytes -= file.Size; s.budget.Bytes < 0 || s.budget.Files < 0 {
		return archive.ErrBudget
	}
	content := bytes.NewBuffer(make([]byte, 0, file.Size+bytes.MinRead))
	if n, err := content.ReadFrom(io.LimitReader(f, file.Size+1)); err != nil {
		return err
	} else if n > file.Size {
		return errors.New("it grew while it was read")
	}
	file.Data = content.Bytes()
	return nil
}

func (s *survey) unreadable(name string, err error) {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	switch {
	case errors.Is(err, archive.ErrBudget):
		s.full = true
		s.report(finding.TooLarge, finding.High, name,
			"the artifact passes %d files or %d MiB here; the rest was not read", MaxFiles, MaxTotalSize>>20)
	case errors.Is(err, archive.ErrLarge):
		s.report(finding.TooLarge, finding.High, name, "was not read: it is larger than %d MiB", MaxFileSize>>20)
	default:
		s.report(finding.Unreadable, finding.High, name, "could not be read: %v", err)
	}
}

// add lists a file that has been read, and the members of an archive.
func (s *survey) add(file *File, nesting int) {
	file.Size, file.SHA256 = int64(len(file.Data)), fmt.Sprintf("%x", sha256.Sum256(file.Data))
	file.classify()
	s.Files = append(s.Files, file)
	if file.mixesEncodings() {
		s.report(finding.Unreadable, finding.High, file.Path,
			"starts as UTF-16 or UTF-32 and goes on as plain text; save all of it as UTF-8")
	}
	if !archive.Is(file.Data) {
		return
	}
	if nesting == MaxArchiveDepth {
		s.report(finding.TooLarge, finding.High, file.Path,
			"archives nest more than %d deep; this one was not opened", MaxArchiveDepth)
		return
	}
	err := archive.Walk(file.Path, file.Data, &s.budget, func(member archive.Member) {
		name := file.Path + "!/" + member.Name
		switch {
		case member.Escapes():
			s.report(finding.PathEscape, finding.Critical, file.Path,
				"has a member %q that would be unpacked outside its folder", member.Name)
		case member.Err != nil:
			s.unreadable(name, member.Err)
		case member.Mode&fs.ModeSymlink != 0:
			if leaves(member.Name, string(member.Data)) {
				s.report(finding.PathEscape, finding.High, name, "is a link to %q, which is not inside the archive",
					member.Data)
			}
		default:
			s.add(&File{Path: name, Data: member.Data, Executable: member.Mode&0o111 != 0, Packed: true}, nesting+1)
		}
	})
	if err != nil {
		s.unreadable(file.Path, err)
	}
}
