// Package target turns what the user names into a folder to audit. It runs none
// of the target's code, and stays within the limits of package recon.
package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/archive"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/scratch"
)

// A Target is an artifact as a folder on this machine. Close it after use.
type Target struct {
	// Name is what the user called it, without any password.
	Name string `json:"name"`
	// Kind is folder, file, archive, git, npm, pypi, oci, mcp or settings.
	Kind string `json:"kind"`
	// Resolved is the commit or the version that was fetched.
	Resolved string `json:"resolved,omitempty"`

	Dir string `json:"-"`
	// Findings are about what could not be put into Dir.
	Findings []finding.Finding `json:"-"`

	launch  *recon.Launch
	scratch *scratch.Folder
}

// Origin says how the target got here.
func (t *Target) Origin() recon.Origin {
	fetched := t.Kind == "npm" || t.Kind == "pypi"
	installed := t.Kind == "folder" && strings.Contains(t.Dir, "/node_modules/") && t.isPackage()
	return recon.Origin{
		Published: fetched || installed || t.Kind == "oci", Fetched: fetched, Remote: t.Kind == "mcp", Launch: t.launch,
	}
}

func (t *Target) isPackage() bool {
	_, err := os.Lstat(filepath.Join(t.Dir, "package.json"))
	return err == nil
}

// Options say more about a target than its name does.
type Options struct {
	// Header is sent to a server at a URL, whose tools are called only if CallTools is set.
	Header    http.Header
	CallTools bool

	// named is set if an artifact named the target, and not the user.
	named  bool
	launch *recon.Launch
}

// Follow opens the package, image or URL that a server's declaration names. The
// name is hostile, so it is never a path, and leads to no private address.
func Follow(ctx context.Context, server *recon.Server) (*Target, error) {
	return Options{named: true, launch: server.Launch}.Open(ctx, server.Source)
}

// Close removes what was fetched or unpacked.
func (t *Target) Close() error {
	return t.scratch.Close()
}

// Open fetches and unpacks a target if it needs that. A name that exists as a
// path is always taken as one.
func Open(ctx context.Context, name string) (*Target, error) { return Options{}.Open(ctx, name) }

// Open is [Open] with the options.
func (o Options) Open(ctx context.Context, name string) (*Target, error) {
	ctx, cancel := context.WithTimeout(ctx, maxFetchTime)
	defer cancel()
	t := &Target{Name: withoutPassword(name), launch: o.launch}
	info, err := os.Stat(name)
	if o.named {
		err = fs.ErrNotExist
	}
	scheme, rest, _ := strings.Cut(name, ":")
	switch {
	case err == nil && info.IsDir():
		t.Kind = "folder"
		if t.Dir, err = filepath.Abs(name); err == nil {
			t.Dir, err = filepath.EvalSymlinks(t.Dir)
		}
	case err == nil:
		err = t.openFile(name, info)
	case scheme == "npm":
		err = t.fetchPackage(ctx, rest)
	case scheme == "pypi":
		err = t.fetchProject(ctx, rest)
	case scheme == "oci":
		err = t.fetchImage(ctx, rest, o)
	case scheme == "mcp":
		t.Name = "mcp:" + withoutPassword(rest)
		err = t.connect(ctx, rest, o)
	case isDownload(name):
		err = t.fetchFile(ctx, name)
	case isGitURL(name):
		err = t.fetchRepository(ctx, name)
	case errors.Is(err, fs.ErrNotExist):
		err = hint.New("it does not exist",
			"name a folder, a file, an archive, a git URL, npm:NAME, pypi:NAME, oci:IMAGE or mcp:URL")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot audit %q: %w", t.Name, err), t.Close())
	}
	return t, nil
}

func (t *Target) openFile(name string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return hint.New("it is neither a folder nor a regular file", "save it to a file first")
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	head := make([]byte, 512)
	n, _ := f.ReadAt(head, 0) // a fault shows again below
	limit := int64(recon.MaxFileSize)
	if archive.Is(head[:n]) {
		limit = maxDownload
	}
	if info.Size() > limit {
		t.Kind = "file"
		t.report(finding.TooLarge, finding.High, filepath.Base(name), "was not read: it is larger than %d MiB",
			limit>>20)
		u, err := t.newUnpacker()
		if err == nil {
			u.close()
		}
		return err
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return err
	}
	return t.place(filepath.Base(name), data, info.Mode())
}

// place unpacks an archive, or puts any other file in a folder by itself, so
// that no later stage sees its neighbours.
func (t *Target) place(name string, data []byte, mode fs.FileMode) error {
	u, err := t.newUnpacker()
	if err != nil {
		return err
	}
	defer u.close()
	t.Kind = "file"
	if archive.Is(data) {
		t.Kind = "archive"
		budget := recon.NewBudget()
		u.stopped(name, archive.Walk(name, data, &budget, u.add))
		t.enterSoleFolder()
	} else {
		u.add(archive.Member{Name: name, Mode: mode, Data: data})
	}
	return u.err
}

// enterSoleFolder steps into the folder that most archives wrap around their content.
func (t *Target) enterSoleFolder() {
	entries, err := os.ReadDir(t.Dir)
	if err == nil && len(entries) == 1 && entries[0].IsDir() && !strings.HasPrefix(entries[0].Name(), ".") {
		t.Dir = filepath.Join(t.Dir, entries[0].Name())
	}
}

func (t *Target) report(rule finding.Rule, severity finding.Severity, path, format string, args ...any) {
	t.Findings = append(t.Findings, finding.Finding{
		Rule: rule, Severity: severity, Path: path, Message: fmt.Sprintf(format, args...),
	})
}

// FromFiles returns a target made of the given files.
func FromFiles(name, kind string, files []archive.Member) (*Target, error) {
	t := &Target{Name: name, Kind: kind}
	u, err := t.newUnpacker()
	if err == nil {
		for _, file := range files {
			u.add(file)
		}
		u.close()
		err = u.err
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}
