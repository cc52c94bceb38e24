package e2b

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/run"
)

// metadataPrefix starts the extended attributes that hold a file's metadata.
const metadataPrefix = "e2b."

// resolve makes a client's path absolute. A relative one starts at the home folder, as does ~.
func resolve(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = "." + name[1:]
	}
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(run.SandboxHome, name)
}

// An entry describes a file. For a link, Type and Mode are those of what it leads to.
type entry struct {
	Name        string            `json:"name"`
	Path        string            `json:"path"`
	Type        string            `json:"type"`
	Size        int64             `json:"size,string"`
	Mode        uint32            `json:"mode"`
	Permissions string            `json:"permissions"`
	Owner       string            `json:"owner"`
	Group       string            `json:"group"`
	Modified    time.Time         `json:"modifiedTime,omitzero"`
	Target      string            `json:"symlinkTarget,omitempty"`
	Metadata    map[string]string `json:"metadata,omitempty"`
}

func (b *box) entryOf(ctx context.Context, name string, info sandbox.FileInfo) entry {
	owner := "nobody" // as ls has it inside
	if info.Own {
		owner = run.SandboxUser
	}
	e := entry{
		Name: path.Base(name), Path: name, Size: info.Size, Permissions: info.Mode.String(),
		Owner: owner, Group: owner, Modified: info.ModTime.UTC(),
	}
	for hops := 0; info.Link != "" && hops < maxLinks; hops++ {
		if name = path.Join(path.Dir(name), info.Link); path.IsAbs(info.Link) {
			name = info.Link
		}
		e.Target = name
		info, _ = b.Lstat(ctx, name) // a link may lead nowhere
	}
	e.Type, e.Metadata = "FILE_TYPE_FILE", metadataOf(info)
	if e.Target != "" {
		var err error
		if info, err = b.Stat(ctx, e.Path); err != nil {
			e.Type = "FILE_TYPE_SYMLINK"
		}
	}
	if e.Mode = uint32(info.Mode.Perm()); info.Mode.IsDir() {
		e.Type = "FILE_TYPE_DIRECTORY"
	}
	return e
}

func metadataOf(info sandbox.FileInfo) map[string]string {
	metadata := map[string]string{}
	for name, value := range info.Xattrs {
		if key, ok := strings.CutPrefix(name, metadataPrefix); ok {
			metadata[key] = value
		}
	}
	return metadata
}

type pathRequest struct{ Path string }

type entryAnswer struct {
	Entry entry `json:"entry"`
}

func stat(ctx context.Context, b *box, q pathRequest) (entryAnswer, error) {
	name := resolve(q.Path)
	info, err := b.Lstat(ctx, name)
	if errors.Is(err, syscall.ENOTDIR) { // nothing exists below a file
		err = refusal{err, notFound}
	}
	if err != nil {
		return entryAnswer{}, err
	}
	return entryAnswer{b.entryOf(ctx, name, info)}, nil
}

type listRequest struct {
	Path  string
	Depth uint32
}

func listDir(ctx context.Context, b *box, q listRequest) (object, error) {
	var entries []entry
	var walk func(dir string, depth uint32) error
	walk = func(dir string, depth uint32) error {
		infos, err := b.ReadDir(ctx, dir)
		if depth > 1 && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			return nil // it has been listed itself
		}
		if len(entries)+len(infos) > maxEntries {
			return hint.Wrap(invalid.errorf("there are more than %d entries", maxEntries),
				"list a smaller folder, or less deeply")
		}
		for i := 0; err == nil && i < len(infos); i++ {
			name := path.Join(dir, infos[i].Name)
			if entries = append(entries, b.entryOf(ctx, name, infos[i])); infos[i].Mode.IsDir() && depth < q.Depth {
				err = walk(name, depth+1)
			}
		}
		return err
	}
	err := walk(resolve(q.Path), 1)
	return object{"entries": entries}, err
}

func (b *box) mkdirAll(ctx context.Context, dir string) error {
	err := b.Mkdir(ctx, dir, 0o755)
	if errors.Is(err, fs.ErrNotExist) && dir != "/" {
		if err = b.mkdirAll(ctx, path.Dir(dir)); err == nil || errors.Is(err, fs.ErrExist) {
			err = b.Mkdir(ctx, dir, 0o755)
		}
	}
	return err
}

func makeDir(ctx context.Context, b *box, q pathRequest) (entryAnswer, error) {
	dir := resolve(q.Path)
	switch info, err := b.Stat(ctx, dir); {
	case err == nil && info.Mode.IsDir():
		return entryAnswer{}, exists.errorf("the folder %.200q exists", dir)
	case err == nil:
		return entryAnswer{}, invalid.errorf("%.200q exists, and is no folder", dir)
	}
	if err := b.mkdirAll(ctx, dir); err != nil {
		return entryAnswer{}, explainReadOnly(err)
	}
	return stat(ctx, b, q)
}

// explainReadOnly says where files can go, since in E2B they can go anywhere.
func explainReadOnly(err error) error {
	if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) {
		return hint.Wrap(err, "a sandbox can write below %s and /tmp", run.SandboxHome)
	}
	return err
}

type moveRequest struct{ Source, Destination string }

func move(ctx context.Context, b *box, q moveRequest) (entryAnswer, error) {
	from, to := resolve(q.Source), resolve(q.Destination)
	if _, err := b.Lstat(ctx, from); err != nil {
		return entryAnswer{}, err
	}
	if err := b.mkdirAll(ctx, path.Dir(to)); err != nil && !errors.Is(err, fs.ErrExist) {
		return entryAnswer{}, explainReadOnly(err)
	}
	err := b.Rename(ctx, from, to)
	if errors.Is(err, syscall.EXDEV) { // in E2B, /tmp and the home folder are one file system
		err = b.moveAcross(ctx, from, to)
	}
	if err != nil {
		return entryAnswer{}, explainReadOnly(err)
	}
	return stat(ctx, b, pathRequest{to})
}

func (b *box) moveAcross(ctx context.Context, from, to string) error {
	mv := sandbox.Command{Argv: []string{"mv", "-fT", "--", from, to}}
	out, err := session.Capture(ctx, b.Exec, mv, b.Limits, 1<<10)
	if err == nil && out.Failure() != "" {
		return invalid.errorf("cannot move %.200q: mv %s", from, out.Failure())
	}
	return err
}

func remove(ctx context.Context, b *box, q pathRequest) (empty, error) {
	name := resolve(q.Path)
	if strings.HasPrefix(run.SandboxHome+"/", strings.TrimSuffix(name, "/")+"/") { // as an empty path would ask
		return empty{}, hint.Wrap(invalid.errorf("cannot remove %q, which the sandbox needs", name),
			"remove what is in it")
	}
	return empty{}, explainReadOnly(b.removeAll(ctx, name))
}

func (b *box) removeAll(ctx context.Context, name string) error {
	err := b.Remove(ctx, name)
	if errors.Is(err, syscall.ENOTEMPTY) {
		var infos []sandbox.FileInfo
		infos, err = b.ReadDir(ctx, name)
		for i := 0; err == nil && i < len(infos); i++ {
			err = b.removeAll(ctx, name+"/"+infos[i].Name)
		}
		if err == nil {
			err = b.Remove(ctx, name)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
