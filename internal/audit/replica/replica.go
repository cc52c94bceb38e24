// Package replica puts an artifact into a sandbox. The copy is made from the
// bytes that recon read, so what runs is what was audited, whatever has happened
// to the folder since.
package replica

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/scratch"
	"github.com/airlock/airlock/internal/core/session"
)

// libraryFolders hold installed dependencies: thousands of files that nothing
// writes to. They are written once and mounted read-only, with their links.
var libraryFolders = [...]string{"node_modules", ".venv", "venv"}

// A Replica is what any number of sandboxes need to have an artifact at Root.
type Replica struct {
	Root  string
	Files []sandbox.File

	machine Machine
	mounts  []sandbox.Mount
	size    sandbox.Size
	folder  *scratch.Folder
	temp    *os.Root // of folder
}

// New places files at root, a path inside, and shows the host's folders of
// packages at their own paths. Each sandbox gets a writable copy of its own,
// which vanishes with it. The caller must close the replica.
func New(machine Machine, root string, files []*recon.File, packages []string) (*Replica, error) {
	r := around(machine, root, packages)
	r.Mount(sandbox.Mount{Target: root, Access: sandbox.Scratch})
	return r.fill(files, r.add)
}

// Inner returns a replica of a dependency at its place among r's folders of packages.
func (r *Replica) Inner(root string, files []*recon.File) (*Replica, error) {
	inner := &Replica{Root: root, machine: r.machine, mounts: slices.Clone(r.mounts)}
	inner.Mount(sandbox.Mount{Target: root, Access: sandbox.Scratch})
	return inner.fill(files, inner.add)
}

// Sealed is [New] with one read-only copy. An artifact that is a single file is
// at root itself. Holes are folders of the artifact on which more will be mounted.
func Sealed(
	machine Machine, root string, single bool, files []*recon.File, packages, holes []string,
) (*Replica, error) {
	const folder = "artifact"
	r := around(machine, root, packages)
	if err := r.makeTemp(); err != nil {
		return nil, err
	}
	r.Mount(sandbox.Mount{Source: filepath.Join(r.temp.Name(), folder), Target: root})
	for _, hole := range holes {
		if err := r.temp.MkdirAll(path.Join(folder, hole), 0o755); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r.fill(files, func(file *recon.File) error {
		if single {
			return r.write(folder, file)
		}
		return r.write(path.Join(folder, file.Path), file)
	})
}

func around(machine Machine, root string, packages []string) *Replica {
	r := &Replica{Root: root, machine: machine}
	r.mounts = slices.DeleteFunc(slices.Clone(machine.Mounts), func(m sandbox.Mount) bool {
		return layout.Within(m.Target, root)
	})
	for _, dir := range packages {
		r.Mount(sandbox.Mount{Source: dir, Target: dir})
	}
	return r
}

func (r *Replica) fill(files []*recon.File, add func(*recon.File) error) (*Replica, error) {
	var err error
	for _, file := range files {
		if err == nil && !file.Packed && (file.SHA256 != "" || file.Link != "") {
			err = add(file)
		}
	}
	if err == nil && r.temp != nil {
		err = sandbox.Give(r.temp.Name())
	}
	if err != nil {
		return nil, errors.Join(hint.Wrap(fmt.Errorf("cannot copy the artifact: %w", err),
			"check that %q has room", os.TempDir()), r.Close())
	}
	return r, nil
}

func modeOf(file *recon.File) fs.FileMode {
	if file.Executable {
		return 0o755
	}
	return 0o644
}

func (r *Replica) add(file *recon.File) error {
	if folder := LibraryFolder(file.Path); folder != "" {
		if err := r.makeTemp(); err != nil {
			return err
		}
		r.Mount(sandbox.Mount{Source: filepath.Join(r.temp.Name(), folder), Target: path.Join(r.Root, folder)})
		return r.write(file.Path, file)
	}
	if file.SHA256 != "" { // a link to a file becomes that file
		r.Files = append(r.Files, sandbox.File{Path: path.Join(r.Root, file.Path), Mode: modeOf(file), Data: file.Data})
		r.size += sandbox.Size(len(file.Data)) + 4*sandbox.KiB
	}
	return nil
}

// LibraryFolder returns the read-only folder of dependencies in which a file of
// the artifact lies, or "".
func LibraryFolder(name string) string {
	parts := strings.Split(name, "/")
	i := slices.IndexFunc(parts[:len(parts)-1], func(part string) bool {
		return slices.Contains(libraryFolders[:], part)
	})
	return strings.Join(parts[:i+1], "/")
}

func (r *Replica) makeTemp() error {
	if r.temp != nil {
		return nil
	}
	folder, err := scratch.Temp()
	if err != nil {
		return err
	}
	if r.temp, err = os.OpenRoot(folder.Dir); err != nil {
		return errors.Join(err, folder.Close())
	}
	r.folder = folder
	return nil
}

func (r *Replica) write(name string, file *recon.File) error {
	if err := r.temp.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if file.Link != "" {
		return r.temp.Symlink(file.Link, name)
	}
	return r.temp.WriteFile(name, file.Data, modeOf(file))
}

// Mount adds a mount, in place of any other at its target.
func (r *Replica) Mount(mount sandbox.Mount) {
	r.mounts = append(slices.DeleteFunc(r.mounts, func(m sandbox.Mount) bool { return m.Target == mount.Target }),
		mount)
}

// Spec returns a session for the artifact. The limits are for what the code uses,
// so they grow by the size of the copy.
func (r *Replica) Spec(tier sandbox.Tier, limits sandbox.Limits) session.Spec {
	for _, limit := range []*sandbox.Size{&limits.Memory, &limits.Disk} {
		if *limit != 0 {
			*limit += r.size
		}
	}
	walls := sandbox.Spec{Mounts: r.mounts, Home: r.Home(), Limits: limits}
	return session.Spec{Tier: tier, Walls: walls, DefaultEnv: r.machine.Env}
}

// Home returns the home folder inside.
func (r *Replica) Home() string { return r.machine.home() }

// Environ returns the variables of a command in dir. The programs of the
// artifact's own dependencies come first on its PATH, after those in first.
func (r *Replica) Environ(dir string, first []string, extra ...string) []string {
	first = slices.Clone(first)
	for _, programs := range []string{".venv/bin", "venv/bin", "node_modules/.bin"} {
		if slices.ContainsFunc(r.mounts, func(m sandbox.Mount) bool {
			return m.Target == path.Join(dir,
				path.Dir(programs))
		}) {
			first = append(first, path.Join(dir, programs))
		}
	}
	own := []string{"PATH=" + strings.Join(append(first, r.machine.path()), ":"), "PYTHONDONTWRITEBYTECODE=1"}
	return append(own, extra...)
}

// Name returns a path inside as a person knows it, the same on every machine:
// ./ for the artifact and ~/ for the home folder.
func (r *Replica) Name(inside string) string {
	if rest, ok := strings.CutPrefix(inside, r.Root+"/"); ok {
		return "./" + rest
	}
	if rest, ok := strings.CutPrefix(inside, r.Home()+"/"); ok {
		return "~/" + rest
	}
	return inside
}

// Program names a program. One of the machine's own goes by its bare name, which
// nothing that the artifact holds or writes can have.
func (r *Replica) Program(inside string) string {
	if !layout.Within(inside, r.Root) && r.machine.provides(inside) {
		return path.Base(inside)
	}
	return r.Name(inside)
}

// Close removes what was written to the host.
func (r *Replica) Close() error {
	if r.temp == nil {
		return nil
	}
	return errors.Join(r.temp.Close(), r.folder.Close())
}
