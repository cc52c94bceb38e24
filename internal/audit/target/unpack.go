package target

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/archive"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/scratch"
)

// An unpacker writes hostile members below one new folder and nowhere else.
type unpacker struct {
	*Target
	root  *os.Root
	links map[string]bool
	err   error // this machine's fault, not the target's
}

func (t *Target) makeScratch() (err error) {
	if t.scratch == nil {
		t.scratch, err = scratch.Temp()
	}
	return err
}

func (t *Target) newUnpacker() (*unpacker, error) {
	if err := t.makeScratch(); err != nil {
		return nil, err
	}
	t.Dir = filepath.Join(t.scratch.Dir, "content")
	if err := os.Mkdir(t.Dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(t.Dir)
	return &unpacker{Target: t, root: root, links: map[string]bool{}}, err
}

func (u *unpacker) close() { u.root.Close() }

func (u *unpacker) add(member archive.Member) {
	switch {
	case u.err != nil:
	case member.Escapes() || u.throughLink(member.Name):
		u.report(finding.PathEscape, finding.Critical, member.Name, "would be unpacked outside its folder")
	case strings.Count(member.Name, "/") > recon.MaxDepth:
		u.report(finding.TooLarge, finding.High, recon.Shorten(member.Name),
			"folders nest more than %d deep; it was not read", recon.MaxDepth)
	case member.Err != nil:
		u.stopped(member.Name, member.Err)
	default:
		err := u.write(member)
		if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			u.err = hint.Wrap(err, "free some space, or set TMPDIR to a larger disk")
		} else if errors.Is(err, fs.ErrExist) {
			u.report(finding.Unreadable, finding.High, member.Name,
				"is in the archive more than once, and only the first was read")
		} else {
			u.stopped(member.Name, err)
		}
	}
}

// throughLink reports whether a path leads through a link that came before it.
func (u *unpacker) throughLink(name string) bool {
	for dir := path.Dir(name); dir != "." && len(u.links) > 0; dir = path.Dir(dir) {
		if u.links[dir] {
			return true
		}
	}
	return false
}

func (u *unpacker) write(member archive.Member) error {
	if err := u.root.MkdirAll(path.Dir(member.Name), 0o755); err != nil {
		return err
	}
	if member.Mode&fs.ModeSymlink != 0 {
		u.links[member.Name] = true
		return u.root.Symlink(string(member.Data), member.Name)
	}
	mode := fs.FileMode(0o644)
	if member.Mode&0o111 != 0 {
		mode = 0o755
	}
	f, err := u.root.OpenFile(member.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(member.Data)
	return errors.Join(err, f.Close())
}

// stopped reports why part of the target is missing, if err is not nil.
func (u *unpacker) stopped(name string, err error) {
	if errors.Is(err, archive.ErrBudget) {
		u.report(finding.TooLarge, finding.High, name,
			"unpacks to more than %d files or %d MiB; the rest was not read", recon.MaxFiles, recon.MaxTotalSize>>20)
	} else if errors.Is(err, archive.ErrLarge) {
		u.report(finding.TooLarge, finding.High, name, "was not read: it is larger than %d MiB", recon.MaxFileSize>>20)
	} else if err != nil {
		u.report(finding.Unreadable, finding.High, name, "could not be read: %v", err)
	}
}
